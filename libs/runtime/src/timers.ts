import { setTimeout } from 'node:timers/promises';
import { hasCode } from '@tenon/contracts';
import { log } from './log.ts';

/** Waits, or throws the signal's own reason. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await setTimeout(ms, undefined, { signal }).catch(() => signal?.throwIfAborted());
}

/** Runs background work at once and then after each pause. A failure is logged. Returns what stops it. */
export function repeat(name: string, everyMs: number, work: () => Promise<unknown>): () => Promise<void> {
  const stop = new AbortController();
  const loop = (async (): Promise<void> => {
    while (!stop.signal.aborted) {
      await work().catch((err: unknown) => log.warn({ err }, `${name} failed`));
      await pause(everyMs, stop.signal).catch(() => {});
    }
  })();
  return () => {
    stop.abort();
    return loop;
  };
}

/** Repeats work while what it needs is unavailable, until it has been so for `forMs`. */
export async function whileUnavailable<T>(
  { forMs, signal }: { forMs: number; signal?: AbortSignal },
  work: () => Promise<T>,
): Promise<T> {
  let deadline: number | undefined;
  for (let delay = 50; ; delay = Math.min(delay * 2, 500)) {
    try {
      return await work();
    } catch (error) {
      signal?.throwIfAborted();
      deadline ??= Date.now() + forMs;
      if (!hasCode(error, 'unavailable') || Date.now() > deadline) throw error;
      await pause(delay, signal);
    }
  }
}
