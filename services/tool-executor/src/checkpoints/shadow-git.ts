import { join } from 'node:path';
import { makeCommandFolder, type Mount, type Sandbox } from '@tenon/sandbox';
import { visibleRoot } from '../workspaces/workspace.ts';

/** Git knows this one without being given it. */
export const emptyTree = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

interface RunOptions {
  /** Further folders, by the variable that holds the path of each. */
  mounts?: Record<string, Mount>;
  timeoutMs?: number;
}

/** No .gitattributes of the workspace may change a file's bytes on the way in or out. */
const prelude = `
set -eo pipefail
if [ ! -e "$GIT_DIR/info/attributes" ]; then
  rm -f "$GIT_DIR"/*.lock
  git init --quiet --template= --object-format=sha1 --initial-branch=main
  git config --unset core.worktree || true
  git config core.protectNTFS false
  mkdir -p "$GIT_DIR/info"
  echo '* -text -eol -filter -ident -working-tree-encoding' > "$GIT_DIR/info/attributes"
fi
rm -f "$GIT_DIR/index.lock"
`;

const snapshot = `
comm -z -23 <(git ls-files -z | sort -z) <(sort -z ~/paths) | git update-index -z --force-remove --stdin
git update-index -z --add --remove --replace --stdin < ~/paths
git write-tree`;

/** The paths are taken out of both trees, so that git leaves them alone. */
const checkOut = `
without_paths() { git read-tree "$1"; git update-index -z --force-remove --stdin < ~/paths; git write-tree; }
target=$(without_paths "$2")
current=$(without_paths "$1")
git update-index -q --refresh > /dev/null || true
git read-tree -u --reset "$target"
git diff-tree -r --name-only "$current" "$target" | wc -l`;

/** A git directory beside a workspace. Git handles a tenant's files, so it runs in the sandbox; only it sees the directory. */
export class ShadowGit {
  readonly directory: string;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly folder: string,
    name: string = 'shadow',
  ) {
    this.directory = join(folder, name);
  }

  /** Saves these files, and returns their tree's id. */
  snapshot(paths: string[]): Promise<string> {
    return this.run(snapshot, [], paths);
  }

  /** Turns files that are as in one tree into those of another, and returns how many changed. */
  async checkOut(current: string, target: string, except: string[]): Promise<number> {
    return Number(await this.run(checkOut, [current, target], except));
  }

  async keepOnly(trees: string[]): Promise<void> {
    await this.run(
      'git prune --expire=now -- "$@"',
      trees.filter((tree) => tree !== emptyTree),
      [],
    );
  }

  /** Returns the last line of output. */
  async run(
    script: string,
    args: string[],
    paths: string[],
    { mounts = {}, timeoutMs = 25_000 }: RunOptions = {},
  ): Promise<string> {
    const workspace = { path: join(this.folder, 'workspace'), at: visibleRoot, writable: true };
    const shadow = { path: this.directory, at: '/shadow', writable: true };
    await makeCommandFolder(shadow.path);
    let output = '';
    const { code, message } = await this.sandbox.run(
      {
        argv: ['bash', '-c', prelude + script, 'bash', ...args],
        mounts: [workspace, shadow, ...Object.values(mounts)],
        env: { ...mounts, GIT_DIR: shadow, GIT_WORK_TREE: workspace, LC_ALL: 'C' },
        files: { paths: paths.map((path) => `${path}\0`).join('') },
        timeoutMs,
        disk: 'unmetered',
      },
      (text) => (output = (output + text).slice(-1000)),
    );
    if (code !== 0) throw new Error(`git failed: ${output.trim() || message}`);
    return output.trim().split('\n').at(-1) ?? '';
  }
}
