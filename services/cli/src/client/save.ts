import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { messageOf, TenonError } from '@tenon/contracts';

/** The file appears whole or not at all, and only its owner may read it. `-` is standard output. */
export async function save(response: Response, file: string): Promise<void> {
  const body = response.body ?? [];
  if (file === '-') {
    if (process.stdout.isTTY)
      throw new TenonError('invalid_request', 'This would write raw bytes to the terminal. Name a file.');
    return pipeline(body, process.stdout, { end: false });
  }
  const partial = `${file}.${process.pid}.part`;
  try {
    await pipeline(body, createWriteStream(partial, { mode: 0o600, flags: 'wx' }));
    await rename(partial, file);
  } catch (error) {
    await rm(partial, { force: true });
    throw new TenonError('internal', `${file} was not written: ${messageOf(error)}`);
  }
}
