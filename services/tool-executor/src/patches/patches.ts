import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import {
  type FileChange,
  messageOf,
  type Patch,
  patchLimitBytes,
  TenonError,
  type ToolResult,
  type WorkspaceRef,
} from '@tenon/contracts';
import { KeyedQueue } from '@tenon/runtime';
import { megabyte, removeFolder, Sandbox } from '@tenon/sandbox';
import { ShadowGit } from '../checkpoints/shadow-git.ts';
import { Resources } from '../workspaces/resources.ts';
import { Volume } from '../workspaces/volume.ts';
import { Workspace } from '../workspaces/workspace.ts';

const timeoutMs = 300_000;

/**
 * Stages what is staged already, what the project's own index tracks, and all else that no .gitignore names.
 * `git add` would skip a repository that was cloned into a folder. One pack is far quicker to write than an
 * object for each file, and git makes one of files that it takes for big.
 */
const stage = String.raw`
find . \( -name .git -o -name node_modules -o -path ./.tenon \) -prune -o \( -type f -o -type l \) -print0 | sort -z > "$GIT_DIR/found"
git check-ignore --no-index -z --stdin < "$GIT_DIR/found" > "$GIT_DIR/ignored" || [ $? = 1 ]
{ git ls-files -z; GIT_INDEX_FILE="$PWD/.git/index" git ls-files -z 2> /dev/null || true; } | sed -z 's|^|./|' | sort -zu > "$GIT_DIR/tracked"
comm -z -13 "$GIT_DIR/found" "$GIT_DIR/tracked" | git update-index -z --force-remove --stdin
comm -z -23 "$GIT_DIR/found" <(comm -z -23 "$GIT_DIR/ignored" "$GIT_DIR/tracked") |
  git -c core.bigFileThreshold=1 -c core.compression=0 update-index -z --add --remove --replace --stdin
`;

const branch = `cp -a --reflink=auto "$SOURCE/." . ${stage} git write-tree > "$GIT_DIR/baseline"`;

const diff = `${stage}
changes() { git diff-index --cached --find-renames "$@" "$(cat "$GIT_DIR/baseline")"; }
changes --patch --binary > "$GIT_DIR/patch"
changes --name-status -z > "$GIT_DIR/changes"
echo; changes --shortstat`;

/** Working copies of workspaces, and the patches that carry their changes back. */
@Injectable()
export class Patches {
  private readonly queue = new KeyedQueue();

  constructor(
    private readonly volume: Volume,
    private readonly sandbox: Sandbox,
    private readonly resources: Resources,
  ) {}

  /** The mark is made last, so a copy that was interrupted is begun again. */
  branch(from: WorkspaceRef, to: WorkspaceRef): Promise<void> {
    return this.inTurn(to, 'The workspace could not be copied', async (git, folder) => {
      if (existsSync(markOf(folder))) return;
      await removeFolder(folder);
      await this.volume.open(to);
      const SOURCE = { path: (await this.volume.open(from)).root, at: '/source' };
      await git.run(branch, [], [], { mounts: { SOURCE }, timeoutMs });
      await this.resources.copy(from, to);
      await writeFile(markOf(folder), '');
    });
  }

  make(ref: WorkspaceRef): Promise<Patch> {
    return this.inTurn(ref, 'No patch could be made', async (git, folder) => {
      if (!existsSync(markOf(folder))) return { base64: '', changes: [], stat: '' };
      const stat = (await git.run(diff, [], [], { timeoutMs })).trim();
      const written = new Workspace(git.directory);
      await using patch = await written.openForReading('patch');
      if ((await patch.stat()).size > patchLimitBytes)
        throw new TenonError('too_large', `The patch is larger than ${patchLimitBytes / megabyte} MiB.`);
      await using listing = await written.openForReading('changes');
      const changes = readChanges(await listing.readFile('utf8'));
      return { base64: await patch.readFile('base64'), changes, stat };
    });
  }

  /** A patch that does not fit is left where the agent can read it. */
  async apply(ref: WorkspaceRef, name: string, patch: Buffer): Promise<ToolResult> {
    const path = `.tenon/patches/${name}.patch`;
    const script = `stat=$(git apply --summary --stat --apply --whitespace=nowarn "$1"); rm "$1"; grep -m1 ' changed' <<< "$stat"`;
    try {
      return await this.inTurn(ref, 'The patch was not applied', async (git) => {
        {
          await using file = await (await this.volume.open(ref)).openForWriting(path);
          await file.writeFile(patch);
        }
        return { status: 'ok', output: `Applied: ${await git.run(script, [path], [], { timeoutMs })}.` };
      });
    } catch (error) {
      return { status: 'error', output: `${messageOf(error)}\nThe patch is in ${path}.` };
    }
  }

  private inTurn<T>(
    ref: WorkspaceRef,
    failure: string,
    work: (git: ShadowGit, folder: string) => Promise<T>,
  ): Promise<T> {
    const folder = this.volume.folderOf(ref);
    return this.queue
      .run(folder, () => work(new ShadowGit(this.sandbox, folder, 'patches'), folder))
      .catch((error: unknown) => {
        if (error instanceof TenonError) throw error;
        // Node's own message would show the path on the volume.
        const cause = (error as NodeJS.ErrnoException).code ?? messageOf(error);
        throw new TenonError('tool_failed', `${failure}: ${cause}`);
      });
  }
}

function markOf(folder: string): string {
  return join(folder, 'branched');
}

/** Reads the output of `--name-status -z`. */
function readChanges(listing: string): FileChange[] {
  return Array.from(
    listing.matchAll(/(?:R\d+\0([^\0]+)|([A-Z]))\0([^\0]+)\0/gy),
    ([, from, letter, path = '']) =>
      from === undefined
        ? { status: letter === 'A' ? 'added' : letter === 'D' ? 'deleted' : 'modified', path }
        : { status: 'renamed', path, from },
  );
}
