import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { limits, messageOf } from '@tenon/contracts';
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

/** UTF-8, with or without a byte order mark, and with any line endings. */
export function decodeText(bytes: Uint8Array, file: string): string {
  if (isText(bytes)) return new TextDecoder().decode(bytes).replaceAll(/\r\n?/g, '\n');
  // Latin-1 keeps each byte as it is.
  const lines = Buffer.from(bytes)
    .toString('latin1')
    .split(/\r\n?|\n/);
  const broken = lines.findIndex((line) => !isText(Buffer.from(line, 'latin1')));
  throw new Mistakes([
    { file, line: broken + 1, message: 'This is not UTF-8 text. Save the file as UTF-8.' },
  ]);
}

function isText(bytes: Uint8Array): boolean {
  return isUtf8(bytes) && !bytes.includes(0);
}
