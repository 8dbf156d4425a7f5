import { isUtf8 } from 'node:buffer';
import { constants } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { type Failure, messageOf, TenonError } from '@tenon/contracts';
import { entries } from 'tar';
import yauzl from 'yauzl';
import { type Bundle, Collector, refuseEntry } from './bundle.ts';

const notPlain = 'is a link or a device. A skill may hold only plain files';

/** Reads an archive into memory. Nothing touches a disk. An error would lose its code on the way out of a thread. */
export default async function unpack(bytes: Uint8Array): Promise<Bundle | Failure> {
  const collector = new Collector();
  try {
    await (bytes[0] === 0x50 && bytes[1] === 0x4b ? readZip : readTar)(bytes, collector);
    return collector.files;
  } catch (error) {
    if (error instanceof TenonError) return error.toJSON();
    return { code: 'invalid_request', message: `The archive cannot be unpacked: ${messageOf(error)}` };
  }
}

/** yauzl fails a file that inflates to more than it declared, so the declared size can be trusted. */
async function readZip(bytes: Uint8Array, collector: Collector): Promise<void> {
  const zip = await yauzl.fromBufferPromise(Buffer.from(bytes), { decodeStrings: false });
  for await (const entry of zip.eachEntry()) {
    const { fileNameRaw, generalPurposeBitFlag, extraFields } = entry;
    // macOS and Linux write UTF-8 names without setting the flag that says so.
    const name = isUtf8(fileNameRaw)
      ? fileNameRaw.toString()
      : yauzl.getFileNameLowLevel(generalPurposeBitFlag, fileNameRaw, extraFields, false);
    const path = collector.admit(name, entry.uncompressedSize);
    if (/[/\\]$/.test(name)) continue;
    const unixType = (entry.externalFileAttributes >>> 16) & constants.S_IFMT;
    if (unixType !== 0 && unixType !== constants.S_IFREG) refuseEntry(name, notPlain);
    if (entry.isEncrypted()) refuseEntry(name, 'is encrypted');
    collector.add(path, await buffer(await zip.openReadStreamPromise(entry)));
  }
}

async function readTar(bytes: Uint8Array, collector: Collector): Promise<void> {
  for await (const entry of entries(bytes, { strict: true })) {
    const path = collector.admit(entry.path, entry.size);
    if (entry.type === 'Directory') continue;
    if (entry.type !== 'File' && entry.type !== 'OldFile') refuseEntry(entry.path, notPlain);
    collector.add(path, await entry.bytes());
  }
}
