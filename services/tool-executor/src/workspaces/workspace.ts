import { constants, type Dirent } from 'node:fs';
import { type FileHandle, mkdir, open, readdir, readlink } from 'node:fs/promises';
import { basename, dirname, join, normalize } from 'node:path';
import { TenonError } from '@tenon/contracts';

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
  constructor(readonly root: string) {}

  async openForReading(path: string): Promise<FileHandle> {
    await using located = await this.locate(path);
    return await reopen(located, path, constants.O_RDONLY);
  }

  /** Creates the file and its folders if need be. The content stays until the caller changes it. */
  async openForWriting(path: string): Promise<FileHandle> {
    const relative = this.relative(path);
    await using folder = await this.makeFolder(dirname(relative));
    try {
      // O_EXCL never follows a link, so nothing can be created through one.
      return await open(via(folder, basename(relative)), 'wx+');
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
    await using located = await this.locate(path);
    return await reopen(located, path, constants.O_RDWR);
  }

  /** Lists a folder in name order. Links are listed, never followed. A file lists as itself. */
  async *walk(path: string, descend: (entry: Entry) => boolean): AsyncGenerator<Entry> {
    const relative = this.relative(path);
    let children: Dirent[];
    {
      await using located = await this.locate(path);
      if ((await located.stat()).isFile()) return yield { path: relative, kind: 'file' };
      children = await readdir(via(located), { withFileTypes: true });
    }
    for (const child of children.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
      const kind = child.isDirectory() ? 'folder' : child.isFile() ? 'file' : 'other';
      const entry: Entry = { path: join(relative, child.name), kind };
      yield entry;
      if (kind === 'folder' && descend(entry)) yield* this.walk(entry.path, descend);
    }
  }

  async makeFolder(path: string): Promise<FileHandle> {
    try {
      return await this.locate(path);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT' || path === '.') throw error;
    }
    await using parent = await this.makeFolder(dirname(path));
    await mkdir(via(parent, basename(path))).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'EEXIST') throw error;
    });
    return await this.locate(path);
  }

  private relative(path: string): string {
    const relative = normalize(
      `${path}/`.startsWith(`${visibleRoot}/`) ? `.${path.slice(visibleRoot.length)}` : path,
    );
    if (relative.startsWith('/') || `${relative}/`.startsWith('../')) throw outside(path);
    return relative;
  }

  private async locate(path: string): Promise<FileHandle> {
    const handle = await open(join(this.root, this.relative(path)), O_PATH);
    if (`${await readlink(via(handle))}/`.startsWith(`${this.root}/`)) return handle;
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
