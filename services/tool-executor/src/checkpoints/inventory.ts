import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { sha256 } from '@tenon/runtime';
import { megabyte } from '@tenon/sandbox';

const limits = { fileMb: 5, totalMb: 200, entries: 20_000 };
const leftAlone = new Set(['.git', 'node_modules', '.tenon']);

/** What a checkpoint of a workspace takes in. */
export interface Inventory {
  paths: string[];
  /** Too large to save, and so never touched by a rewind. */
  large: string[];
  /** The same for as long as no file changes. */
  fingerprint: string;
}

/** Git's own listing would skip a cloned repository and obey .gitignore. Git reads these names in the sandbox. */
export async function takeInventory(root: string): Promise<Inventory> {
  const found: Pick<Inventory, 'paths' | 'large'> = { paths: [], large: [] };
  const stamps: string[] = [];
  const folders = ['.'];
  let [bytes, entries] = [0, 0];
  for (const folder of folders) {
    const names = (await readdir(join(root, folder)).catch(() => [])).filter((name) => !leftAlone.has(name));
    if ((entries += names.length) > limits.entries)
      throw new Error(`the workspace had more than ${limits.entries} files`);
    const paths = names.toSorted().map((name) => join(folder, name));
    const all = await Promise.all(
      paths.map(async (path) => ({ path, stats: await lstat(join(root, path)).catch(() => undefined) })),
    );
    for (const { path, stats } of all) {
      if (stats?.isDirectory()) folders.push(path);
      if (!stats?.isFile() && !stats?.isSymbolicLink()) continue;
      const isLarge = stats.size > limits.fileMb * megabyte;
      found[isLarge ? 'large' : 'paths'].push(path);
      if (isLarge) continue;
      bytes += stats.size;
      stamps.push(`${path}\0${stats.ino} ${stats.size} ${stats.ctimeMs}`);
    }
  }
  if (bytes > limits.totalMb * megabyte)
    throw new Error(`the workspace’s files came to more than ${limits.totalMb} MB`);
  return { ...found, fingerprint: sha256(stamps.join('\0')) };
}
