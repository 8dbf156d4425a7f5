import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { type Failure, TenonError } from '@tenon/contracts';
import { Threads } from '@tenon/runtime';
import type { Bundle } from './bundle.ts';

const timeLimitSeconds = 30;

/** By its first bytes, since clients often send no media type: zip, gzip or tar. */
export function isArchive(bytes: Buffer): boolean {
  const start = bytes.toString('latin1', 0, 263);
  return (
    ['PK\x03\x04', 'PK\x05\x06', '\x1F\x8B'].some((magic) => start.startsWith(magic)) ||
    start.endsWith('ustar\0') ||
    start.endsWith('\0ustar ')
  );
}

/** Unpacks in a thread that is ended if it takes too long. */
@Injectable()
export class Archives implements OnApplicationShutdown {
  private readonly threads = new Threads<Uint8Array, Bundle | Failure>('unpack', { threads: 2 });

  async unpack(bytes: Uint8Array): Promise<Bundle> {
    const signal = AbortSignal.timeout(timeLimitSeconds * 1000);
    const unpacked = await this.threads.run(bytes, signal).catch((error: unknown) => {
      if (!signal.aborted) throw error;
      throw new TenonError('too_large', `The archive took more than ${timeLimitSeconds} s to unpack.`);
    });
    if (unpacked instanceof Map) return unpacked;
    throw TenonError.from(unpacked);
  }

  async onApplicationShutdown(): Promise<void> {
    await this.threads.close();
  }
}
