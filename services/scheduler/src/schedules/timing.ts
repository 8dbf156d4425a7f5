import { durationMs, messageOf, type ScheduleTiming, TenonError } from '@tenon/contracts';
import { Cron } from 'croner';
import { LRUCache } from 'lru-cache';

// Validation, previews and firing all go through this file, so that they cannot disagree. Times are in ms.

const parsed = new LRUCache<string, Cron>({ max: 200 });

function refuse(message: string): never {
  throw new TenonError('invalid_request', message);
}

function cronOf(pattern: string, timezone: string = 'UTC'): Cron {
  const key = `${timezone} ${pattern}`;
  const known = parsed.get(key);
  if (known) return known;
  // Croner would take text with a colon for a date.
  if (pattern.includes(':') || !/^(@\w+|\S+(\s+\S+){4,5})$/.test(pattern))
    refuse('cron: expected five fields, or six with seconds first, such as "0 9 * * 1-5".');
  try {
    // "no-wildcard" runs `30 2,14 * * *` once on the day that 02:30 comes twice, as classic cron does.
    const cron = new Cron(pattern, { timezone, mode: '5-or-6-parts', fixedTimeRule: 'no-wildcard' });
    parsed.set(key, cron);
    return cron;
  } catch (error) {
    return refuse(`cron: ${messageOf(error).replace(/^CronPattern: /, '')}`);
  }
}

/** The first instant after a time. An interval counts from that time. */
export function nextAfter({ cron, every, at, timezone }: ScheduleTiming, after: number): number | undefined {
  if (cron) return cronOf(cron, timezone).nextRun(new Date(after))?.getTime();
  if (every) return after + durationMs(every);
  const once = Date.parse(at ?? '');
  return once > after ? once : undefined;
}

/** Up to `count` instants, the first of which is given. */
export function instantsFrom(timing: ScheduleTiming, first: number | undefined, count: number): number[] {
  const instants: number[] = [];
  for (let next = first; next !== undefined && instants.push(next) < count;) next = nextAfter(timing, next);
  return instants;
}

/** Refuses a timing that can never fire. */
export function firstAfter(timing: ScheduleTiming, after: number): number {
  return (
    nextAfter(timing, after) ??
    refuse(
      timing.cron
        ? `cron: "${timing.cron}" can never fire: no date matches it.`
        : `at: ${timing.at} has passed, so it can never fire. It is now ${new Date(after).toISOString()}.`,
    )
  );
}

export function checkInterval(timing: ScheduleTiming, now: number, shortestSeconds: number): void {
  if (shortestSeconds <= 1) return;
  // Enough to go round any one field, where a list such as `0,59` has its shortest gap.
  const instants = instantsFrom(timing, nextAfter(timing, now), 64);
  const gap = Math.min(...instants.slice(1).map((instant, index) => instant - (instants[index] ?? 0))) / 1000;
  if (gap >= shortestSeconds) return;
  refuse(
    `${timing.cron ? 'cron' : 'every'}: this fires ${gap} s apart, and the shortest interval allowed is ${shortestSeconds} s.`,
  );
}

export function describeCron({ cron, timezone }: ScheduleTiming): string | undefined {
  return cron && cronOf(cron, timezone).describe();
}

export function sameTiming(a: ScheduleTiming, b: ScheduleTiming): boolean {
  return a.cron === b.cron && a.every === b.every && a.at === b.at && (!a.cron || a.timezone === b.timezone);
}
