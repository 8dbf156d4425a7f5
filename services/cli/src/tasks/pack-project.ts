import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { limits, TenonError } from '@tenon/contracts';
import { createSync } from 'tar';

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
  const empty = prefixOf(root) === undefined ? mkdtempSync(join(tmpdir(), 'tenon-')) : undefined;
  try {
    if (empty) git(empty, 'init', '--quiet', '--bare');
    const where = empty ? ['--git-dir', empty, '--work-tree', '.'] : [];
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
  } finally {
    if (empty) rmSync(empty, { recursive: true });
  }
}

/** A tar.gz of the project as it is on disk, committed or not. A link goes as a link, and is never followed. */
export function packProject(root: string): Blob {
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
  // tar would read a name that begins with @ as an archive to include.
  const paths = files.map((path) => `./${path}`);
  // In one piece: tar's own gzip takes twice as long over many small files.
  const plain = Buffer.concat([...createSync({ cwd: root, portable: true, strict: true }, paths)]);
  const archive = gzipSync(plain, { level: 3 });
  if (archive.length > limits.uploadBytes) throw tooLarge;
  return new Blob([archive]);
}
