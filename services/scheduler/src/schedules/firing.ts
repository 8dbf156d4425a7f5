import { durationMs, type ScheduleSpec } from '@tenon/contracts';
import { nextAfter } from './timing.ts';

/** An instant that is taken up within this long counts as on time. */
export const toleranceMs = 10_000;

/** A long outage is recorded in several passes, so that no transaction grows with it. */
const instantsPerPass = 50;
const longestStaggerMs = 60_000;

export interface Instant {
  at: number;
  missed: boolean;
  delay_ms: number;
}

/** What becomes of each instant from `due` until now, and which one the schedule then waits for. */
export function fire(
  spec: ScheduleSpec,
  due: number,
  now: number,
): { instants: Instant[]; next: number | undefined } {
  const instants: Instant[] = [];
  let next: number | undefined = due;
  while (next !== undefined && next <= now && instants.length < instantsPerPass) {
    const at: number = next;
    next = nextAfter(spec, at);
    const lateness = now - at;
    const isLatest = next === undefined || next > now;
    const onTime = lateness <= toleranceMs;
    const caughtUp = !onTime && isLatest && spec.missed === 'run_once' && lateness <= durationMs(spec.grace);
    // After an outage every schedule is late at once. The later they are, the more they are spread out.
    const delay_ms = caughtUp ? Math.random() * Math.min(lateness / 20, longestStaggerMs) : 0;
    instants.push({ at, missed: !onTime && !caughtUp, delay_ms });
  }
  return { instants, next };
}
