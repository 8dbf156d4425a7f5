import { createReadStream } from 'node:fs';
import { limits, messageOf, readUtf8 } from '@tenon/contracts';
import { getStreamAsBuffer, MaxBufferError } from 'get-stream';
import { Mistakes } from './mistakes.ts';

/** `-` is standard input. Nothing larger than a request's body is read. */
export async function readBytes(file: string): Promise<Buffer<ArrayBuffer>> {
  try {
    const source = file === '-' ? process.stdin : createReadStream(file);
    return (await getStreamAsBuffer(source, { maxBuffer: limits.bodyBytes })) as Buffer<ArrayBuffer>;
  } catch (error) {
    if (error instanceof MaxBufferError)
      throw new Mistakes([{ file, message: 'A file may be 32 MiB at most.' }]);
    const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw new Mistakes([{ file, message: isMissing ? 'There is no such file.' : messageOf(error) }]);
  }
}

export async function readText(file: string): Promise<string> {
  return decodeText(await readBytes(file), file);
}

export function decodeText(bytes: Uint8Array, file: string): string {
  try {
    return readUtf8(bytes, 'This');
  } catch (error) {
    throw new Mistakes([{ file, message: messageOf(error) }]);
  }
}
