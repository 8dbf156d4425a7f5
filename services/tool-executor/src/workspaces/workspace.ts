import { constants, type Dirent } from 'node:fs';
import { type FileHandle, lchown, mkdir, open, readdir, readlink, symlink } from 'node:fs/promises';
import { basename, dirname, join, normalize } from 'node:path';
import { resourcesPath, TenonError } from '@tenon/contracts';
import { commandUser } from '@tenon/sandbox';

/** Names a file without opening it, so that a device or a pipe behind a link is never touched. */
const O_PATH = 0o10_000_000;

/** Where the workspace appears to the model, which often writes absolute paths. */
export const visibleRoot = '/workspace';

export interface Entry {
  path: string;
  kind: 'file' | 'folder' | 'other';
}

function via(handle: FileHandle, name: string = ''): string {
  return `/proc/self/fd/${handle.fd}/${name}`.replace(/\/$/, '');
}

function outside(path: string): TenonError {
  return new TenonError('forbidden', `"${path}" leads outside the workspace.`);
}

/**
 * One workspace's files. A command can swap a folder for a link at any moment, so no path is trusted:
 * the kernel is asked where each descriptor really points, and all work goes through that descriptor.
 */
export class Workspace {
  /** Read-only files, such as a skill's. */
  readonly resources: string;

  constructor(readonly root: string) {
    this.resources = join(root, resourcesPath);
  }

  async openForReading(path: string): Promise<FileHandle> {
    await using located = await this.locate(path, [this.root, this.resources]);
    return await reopen(located, path, constants.O_RDONLY);
  }

  /** Creates the file and its folders if need be. The content stays until the caller changes it. */
  async openForWriting(path: string): Promise<FileHandle> {
    const relative = this.relative(path);
    if (relative.startsWith('../')) throw new TenonError('forbidden', `"${path}" is read-only.`);
    await using folder = await this.makeFolder(dirname(relative));
    try {
      // O_EXCL never follows a link, so nothing can be created through one.
      const file = await open(via(folder, basename(relative)), 'wx+');
      if (commandUser !== undefined) await file.chown(commandUser, commandUser);
      return file;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
    await using located = await this.locate(path);
    return await reopen(located, path, constants.O_RDWR);
  }

  /** Lists a folder in name order. Links are listed, never followed. A file lists as itself. */
  async *walk(
    path: string,
    descend: (entry: Entry) => boolean,
    { skipUnreadable = false } = {},
  ): AsyncGenerator<Entry> {
    const relative = this.relative(path);
    let children: Dirent[];
    {
      await using located = await this.locate(path, [this.root, this.resources]);
      if ((await located.stat()).isFile()) return yield { path: relative, kind: 'file' };
      children = await readdir(via(located), { withFileTypes: true });
    }
    for (const child of children.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
      const kind = child.isDirectory() ? 'folder' : child.isFile() ? 'file' : 'other';
      const entry: Entry = { path: join(relative, child.name), kind };
      yield entry;
      if (kind !== 'folder' || !descend(entry)) continue;
      try {
        yield* this.walk(entry.path, descend, { skipUnreadable });
      } catch (error) {
        if (!skipUnreadable) throw error;
      }
    }
  }

  async makeFolder(path: string): Promise<FileHandle> {
    try {
      return await this.locate(path);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT' || path === '.') throw error;
    }
    await using parent = await this.makeFolder(dirname(path));
    const folder = via(parent, basename(path));
    try {
      await mkdir(folder);
      if (commandUser !== undefined) await lchown(folder, commandUser, commandUser);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
    return await this.locate(path);
  }

  /** Undefined if it is no link. */
  async readLink(path: string): Promise<string | undefined> {
    const relative = this.relative(path);
    await using folder = await this.locate(dirname(relative));
    return await readlink(via(folder, basename(relative))).catch(() => undefined);
  }

  /** It may point anywhere, as a command's may: nothing here follows one out of the workspace. */
  async makeLink(path: string, target: string): Promise<void> {
    const relative = this.relative(path);
    await using folder = await this.makeFolder(dirname(relative));
    const link = via(folder, basename(relative));
    await symlink(target, link);
    if (commandUser !== undefined) await lchown(link, commandUser, commandUser);
  }

  private relative(path: string): string {
    // A command shows its real path where the back end cannot move it.
    const parent = [dirname(this.root), ''].find((folder) => path.startsWith(`${folder}/`));
    const resolved = normalize(
      parent === undefined ? `.${visibleRoot}/${path}` : `.${path.slice(parent.length)}`,
    );
    const [top, ...rest] = resolved.split('/');
    if (top === basename(visibleRoot)) return join('.', ...rest);
    if (top === basename(resourcesPath)) return join(resourcesPath, ...rest);
    throw outside(path);
  }

  private async locate(path: string, within: string[] = [this.root]): Promise<FileHandle> {
    const handle = await open(join(this.root, this.relative(path)), O_PATH);
    const real = `${await readlink(via(handle))}/`;
    if (within.some((folder) => real.startsWith(`${folder}/`))) return handle;
    await handle.close();
    throw outside(path);
  }
}

async function reopen(located: FileHandle, path: string, flags: number): Promise<FileHandle> {
  const stats = await located.stat();
  if (stats.isFile()) return open(via(located), flags);
  throw new TenonError(
    'invalid_request',
    `"${path}" is ${stats.isDirectory() ? 'a folder' : 'not a regular file'}.`,
  );
}
