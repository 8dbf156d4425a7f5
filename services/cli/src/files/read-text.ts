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
  const text = new TextDecoder().decode(bytes).replaceAll(/\r\n?/g, '\n');
  const broken = text.split('\n').findIndex((line) => line.includes('\0') || line.includes('\uFFFD'));
  if (broken === -1) return text;
  throw new Mistakes([
    { file, line: broken + 1, message: 'This is not UTF-8 text. Save the file as UTF-8.' },
  ]);
}
