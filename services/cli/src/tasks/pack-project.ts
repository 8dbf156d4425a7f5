import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { limits, TenonError } from '@tenon/contracts';
import { createSync } from 'tar';
import { holdsHome } from '../files/folders.ts';

const mostBytes = 200 * 2 ** 20;

const withheldFolders = new Set([
  '.git',
  '.tenon',
  'node_modules',
  '.ssh',
  '.aws',
  '.azure',
  '.gnupg',
  '.kube',
]);
const withheldFiles =
  /^(\.env.*|.*\.(env|pem|key|p12|pfx|jks|keystore|ppk|tfstate)|id_(rsa|dsa|ecdsa|ed25519).*|\.(npmrc|pypirc|netrc|pgpass|git-credentials))$/i;

/** By name alone, and whether or not git tracks it. */
function isWithheld(path: string): boolean {
  const names = path.split('/');
  return names.some((name) => withheldFolders.has(name)) || withheldFiles.test(names.at(-1) ?? '');
}

function git(cwd: string, ...args: string[]): string {
  return execFileSync('git', args, { cwd, encoding: 'utf8', maxBuffer: Infinity, stdio: 'pipe' });
}

/** Where a folder lies in its repository: '' at the top, and undefined if it is in none. */
export function prefixOf(folder: string): string | undefined {
  try {
    return git(folder, 'rev-parse', '--show-prefix').replace(/\n$/, '');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') return undefined;
    throw new TenonError('invalid_request', 'git is not installed. It tells which files are ignored.');
  }
}

/** False if a link is on the way, as when one has replaced a folder that git tracks. */
function isRealFolder(root: string, path: string): boolean {
  if (path === '.') return true;
  if (!isRealFolder(root, dirname(path))) return false;
  return lstatSync(join(root, path), { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** What git tracks or would add, with submodules. Outside a repository, an empty one reads the .gitignore files. */
function listFiles(root: string): string[] {
  using empty = prefixOf(root) === undefined ? emptyRepository() : undefined;
  const where = empty?.options ?? [];
  const listed = git(root, ...where, 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  const paths = new Set(listed.split('\0').filter((path) => path !== '' && !isWithheld(path)));
  const folders = new Set([...new Set([...paths].map(dirname))].filter((path) => isRealFolder(root, path)));
  return [...paths]
    .filter((path) => folders.has(dirname(path)))
    .flatMap((path) =>
      existsSync(join(root, path, '.git')) && isRealFolder(root, path)
        ? listFiles(join(root, path)).map((inner) => join(path, inner))
        : path,
    );
}

/** With `options`, git takes the folder that it runs in for this repository's work tree. */
function emptyRepository(): Disposable & { path: string; options: string[] } {
  const folder = mkdtempDisposableSync(join(tmpdir(), 'tenon-'));
  git(folder.path, 'init', '--quiet', '--template=');
  return { ...folder, options: ['--git-dir', join(folder.path, '.git'), '--work-tree', '.'] };
}

function trackedThoughIgnored(root: string): string[] {
  if (prefixOf(root) === undefined) return [];
  return git(root, 'ls-files', '-z', '--cached', '--ignored', '--exclude-standard').split('\0');
}

/** A patch leaves out what a .gitignore names, unless .git/index has it. So such files go with an index of their own. */
function tarOf(root: string, files: string[]): Buffer {
  // tar would read a name that begins with @ as an archive to include.
  const paths = files.map((path) => `./${path}`);
  const forced = [...new Set(trackedThoughIgnored(root)).intersection(new Set(files))];
  using index = forced.length > 0 ? emptyRepository() : undefined;
  if (index) {
    const args = [...index.options, 'update-index', '--add', '--info-only', '-z', '--stdin'];
    execFileSync('git', args, { cwd: root, input: forced.join('\0') });
    const file = join(index.path, 'index.tar');
    createSync({ cwd: index.path, portable: true, file }, ['.git/index']);
    paths.push(`@${file}`);
  }
  return Buffer.concat([...createSync({ cwd: root, portable: true, strict: true }, paths)]);
}

/** A tar.gz of the project as it is on disk, committed or not. A link goes as a link, and is never followed. */
export function packProject(root: string): Blob {
  if (holdsHome(root))
    throw new TenonError(
      'invalid_request',
      `${root} is or holds your home folder. Choose a project’s folder.`,
    );
  let bytes = 0;
  const files = listFiles(root).filter((path) => {
    const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
    bytes += stats?.size ?? 0;
    return stats?.isFile() || stats?.isSymbolicLink();
  });
  const tooLarge = new TenonError(
    'too_large',
    `${root} is more than 200 MiB, or 20 MiB when packed. Have git ignore what is large, choose a folder of it, or give a git URL as the source.`,
  );
  if (bytes > mostBytes) throw tooLarge;
  if (files.length === 0)
    throw new TenonError('invalid_request', `${root} has no files that may be uploaded.`);
  // In one piece: tar's own gzip takes twice as long over many small files.
  const archive = gzipSync(tarOf(root, files), { level: 3 });
  if (archive.length > limits.uploadBytes) throw tooLarge;
  return new Blob([archive]);
}
