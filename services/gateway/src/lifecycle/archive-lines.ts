import type { Readable } from 'node:stream';
import { finished } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { messageOf, TenonError } from '@tenon/contracts';
import { refuseArchive } from './archive-format.ts';

/** Twice the largest row: a 32 MiB body, escaped. */
const longestLine = 128 * 2 ** 20;

/** The lines of a gzip stream, some at a time. The source stays open, so that a refusal can still be sent. */
export async function* archiveLines(source: Readable, limit: number = longestLine): AsyncGenerator<string[]> {
  const text = source.pipe(createGunzip({ chunkSize: 256 * 1024 })).setEncoding('utf8');
  finished(source, (error) => error && text.destroy(error));
  let open = '';
  try {
    for await (const chunk of text as AsyncIterable<string>) {
      const lines = chunk.split('\n');
      lines[0] = open + lines[0];
      if (lines[0].length > limit)
        throw new TenonError('too_large', `A line of an archive may have ${limit} characters at most.`);
      open = lines.pop() ?? '';
      yield lines;
    }
  } catch (error) {
    if (error instanceof TenonError) throw error;
    refuseArchive(`it is cut short, damaged or not gzip (${messageOf(error)})`);
  }
  if (open) yield [open];
}
