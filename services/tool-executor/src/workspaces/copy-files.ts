import { writeFile } from 'node:fs/promises';
import type { Workspace } from './workspace.ts';

/** Copies folders and regular files. */
export async function copyFiles(from: Workspace, to: Workspace): Promise<void> {
  for await (const { path, kind } of from.walk('.', () => true)) {
    if (kind === 'folder') await (await to.makeFolder(path)).close();
    if (kind !== 'file') continue;
    await using source = await from.openForReading(path);
    await using target = await to.openForWriting(path);
    await writeFile(target, source.readableWebStream());
    await target.chmod((await source.stat()).mode & 0o777);
  }
}
