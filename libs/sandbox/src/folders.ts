import { execFile } from 'node:child_process';
import { chown, lstat, mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { RelativePath, validate } from '@tenon/contracts';
import { commandUser } from './settings.ts';

/** Makes a folder that commands can write to, if it is not there. */
export async function makeCommandFolder(path: string): Promise<void> {
  const created = await mkdir(path, { recursive: true, mode: 0o700 });
  if (created !== undefined && commandUser !== undefined) await chown(path, commandUser, commandUser);
}

/** Fills a folder that no command can yet write to with files that commands can read. */
export async function writeFiles(folder: string, files: Record<string, string | Buffer>): Promise<void> {
  for (const [name, content] of Object.entries(files)) {
    const path = await makeParents(folder, name);
    await writeFile(path, content, { mode: 0o700 });
    if (commandUser !== undefined) await chown(path, commandUser, commandUser);
  }
}

/** Returns the path of a name within a folder. */
export async function makeParents(folder: string, name: string): Promise<string> {
  validate(RelativePath, name, 'file name');
  let parent = folder;
  for (const part of ['.', ...dirname(name).split('/')])
    await makeCommandFolder((parent = join(parent, part)));
  return join(folder, name);
}

/** Also removes what a command has made read-only, or nested deeper than a path can name. */
export async function removeFolder(path: string): Promise<void> {
  await rm(path, { recursive: true, force: true }).catch(() =>
    promisify(execFile)('/bin/sh', ['-c', 'chmod -R u+rwx "$0"; rm -rf "$0"', path]),
  );
}

/** The bytes on disk of all that is under a folder. Links are not followed. */
export async function diskUsage(folder: string): Promise<number> {
  const names = await readdir(folder).catch(() => []);
  let total = 0;
  for (const name of names) {
    const stats = await lstat(join(folder, name)).catch(() => undefined);
    // An empty file takes an inode, which can run out too.
    total += Math.max((stats?.blocks ?? 0) * 512, 1024);
    if (stats?.isDirectory()) total += await diskUsage(join(folder, name));
  }
  return total;
}
