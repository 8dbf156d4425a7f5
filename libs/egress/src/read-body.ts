import { getStreamAsBuffer, MaxBufferError } from 'get-stream';
import type { Response } from 'undici';

/** Undefined once it is larger than `mostBytes`, which count after decompression. The rest is not fetched. */
export async function readBody({ body }: Response, mostBytes: number): Promise<Buffer | undefined> {
  try {
    return body ? await getStreamAsBuffer(body, { maxBuffer: mostBytes }) : Buffer.alloc(0);
  } catch (error) {
    if (error instanceof MaxBufferError) return undefined;
    throw error;
  }
}
