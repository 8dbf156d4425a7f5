import { durationMs } from '@tenon/contracts';
import { retryAfterMs } from '@tenon/egress';

/** Quick at first, for a receiver that is restarting; then about a day and a half in all. */
const pauses = ['1s', '2s', '5s', '10s', '20s', '1m', '5m', '30m', '2h', '5h', '10h', '20h'].map(durationMs);
const longest = Math.max(...pauses);

/** How long to wait after the given try has failed, or undefined if it was the last. */
export function backOff(
  tries: number,
  { retries = pauses.length, retry_ms }: { retries?: number; retry_ms?: number },
  retryAfter: string | null = null,
): number | undefined {
  if (tries > retries) return undefined;
  const planned = retry_ms === undefined ? (pauses[tries - 1] ?? longest) : retry_ms * 2 ** (tries - 1);
  const asked = retryAfterMs(retryAfter ?? '') || 0;
  // Jitter keeps what failed together from coming back together.
  return Math.min(Math.max(planned * (1 + Math.random() / 10), asked), longest);
}
