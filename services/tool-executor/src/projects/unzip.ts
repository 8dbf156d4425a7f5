import { isUtf8 } from 'node:buffer';
import { constants } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { RelativePath } from '@tenon/contracts';
import yauzl from 'yauzl';
import type { Workspace } from '../workspaces/workspace.ts';

const blockBytes = 4096;

/** yauzl fails a file that inflates to more than it declared, so the declared size can be trusted. */
export async function unzip(bytes: Buffer, into: Workspace, roomBytes: number): Promise<void> {
  const zip = await yauzl.fromBufferPromise(bytes, { decodeStrings: false });
  for await (const entry of zip.eachEntry()) {
    const { fileNameRaw, generalPurposeBitFlag, extraFields, uncompressedSize } = entry;
    // macOS and Linux write UTF-8 names without saying so, and Windows writes backslashes.
    const flags = isUtf8(fileNameRaw) ? 0x800 : generalPurposeBitFlag;
    const path = yauzl.getFileNameLowLevel(flags, fileNameRaw, extraFields, false).replace(/^\.\//, '');
    if (path === '' || path.endsWith('/') || path.startsWith('__MACOSX/')) continue;
    if (!RelativePath.safeParse(path).success) throw new Error(`"${path}" is no path within the project.`);
    if ((roomBytes -= Math.max(uncompressedSize, blockBytes)) < 0)
      throw new Error('It holds more than a workspace may.');

    const mode = entry.externalFileAttributes >>> 16;
    const content = await zip.openReadStreamPromise(entry);
    if ((mode & constants.S_IFMT) === constants.S_IFLNK && uncompressedSize < blockBytes) {
      await into.makeLink(path, await text(content));
      continue;
    }
    await using file = await into.openForWriting(path);
    await writeFile(file, content);
    if (mode & constants.S_IXUSR) await file.chmod(0o755);
  }
}
