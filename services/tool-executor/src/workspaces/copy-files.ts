import { writeFile } from 'node:fs/promises';
import { TenonError } from '@tenon/contracts';
import type { Entry, Workspace } from './workspace.ts';

/** Copies folders and regular files. */
export async function copyFiles(from: Workspace, to: Workspace): Promise<void> {
  let reached = '.';
  try {
    for await (const entry of from.walk('.', () => true)) {
      reached = entry.path;
      await copyEntry(from, to, entry);
    }
  } catch (error) {
    // A name that is not UTF-8 cannot be found again.
    if (!['EACCES', 'ENOENT'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
    throw new TenonError(
      'conflict',
      `"${reached}" cannot be copied. It must be readable, and have a name in UTF-8.`,
    );
  }
}

async function copyEntry(from: Workspace, to: Workspace, { path, kind }: Entry): Promise<void> {
  if (kind === 'folder') await (await to.makeFolder(path)).close();
  if (kind !== 'file') return;
  await using source = await from.openForReading(path);
  await using target = await to.openForWriting(path);
  await writeFile(target, source.readableWebStream());
  await target.chmod((await source.stat()).mode & 0o777);
}
