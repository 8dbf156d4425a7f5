import { ScheduleSpec } from '@tenon/contracts';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { fire } from './firing.ts';
import { archiveBefore } from './memory-archive.ts';
import { firstAfter, instantsFrom } from './timing.ts';

const minute = 60_000;
const specOf = (fields) => ScheduleSpec.parse({ input: 'x', timezone: 'Europe/Berlin', ...fields });
const show = (instant) => new Date(instant).toISOString().slice(5, 16);

/** Moves a fake clock on a minute at a time, and returns the instants that ran. */
function ranBetween(fields, from, to) {
  const spec = specOf(fields);
  const ran = [];
  let due = firstAfter(spec, Date.parse(from));
  for (let now = Date.parse(from); now < Date.parse(to); now += minute) {
    const { instants, next } = fire(spec, due, now);
    ran.push(...instants.filter(({ missed }) => !missed).map(({ at }) => at));
    due = next;
  }
  return ran;
}

describe('when the clocks change', () => {
  test.each([
    ['15 2 * * *', '2027-03-27', '2027-03-30', ['03-27T01:15', '03-28T01:00', '03-29T00:15']],
    ['15 2 * * *', '2027-10-30', '2027-11-02', ['10-30T00:15', '10-31T00:15', '11-01T01:15']],
    ['30 2,14 * * *', '2027-10-31', '2027-11-01', ['10-31T00:30', '10-31T13:30']],
    ['0 9 * * *', '2027-03-27', '2027-03-29', ['03-27T08:00', '03-28T07:00']],
  ])('the fixed time %s runs once a day from %s', (cron, from, to, expected) => {
    expect(ranBetween({ cron }, from, to).map(show)).toEqual(expected);
  });

  test.each([
    ['Europe/Berlin', '2027-03-28T00:00Z'],
    ['Europe/Berlin', '2027-10-30T23:00Z'],
    ['America/Santiago', '2027-04-04T01:00Z'],
    ['Australia/Lord_Howe', '2027-04-03T13:00Z'],
  ])('a wildcard keeps its real interval in %s from %s', (timezone, from) => {
    const start = Date.parse(from);
    const ran = ranBetween(
      { cron: '*/10 * * * *', timezone },
      from,
      new Date(start + 240 * minute).toISOString(),
    );
    expect(ran).toEqual(Array.from({ length: 23 }, (_, index) => start + (index + 1) * 10 * minute));
  });

  test('the memory archive covers the whole of a longer or a shorter day', () => {
    const hoursBefore = (time) =>
      (Date.parse(time) - archiveBefore(Date.parse(time), 'Europe/Berlin')) / (60 * minute);
    expect(['2027-03-28T02:00Z', '2027-06-01T02:00Z', '2027-10-31T03:00Z'].map(hoursBefore)).toEqual([
      23, 24, 25,
    ]);
  });
});

test.each([
  ['30 8 * * 1-5', 'Mon Tue Wed Thu Fri'],
  ['30 8 * * mon-fri', 'Mon Tue Wed Thu Fri'],
  ['0 30 8 * * 1-5', 'Mon Tue Wed Thu Fri'],
  ['30 8 * * 0', 'Sun'],
  ['30 8 * * 7', 'Sun'],
  ['30 8 * * SUN', 'Sun'],
  ['30 8 * * 5-7', 'Fri Sat Sun'],
  ['30 8 6 * 1', 'Mon Wed'],
])('%s runs on %s', (cron, days) => {
  const ran = ranBetween({ cron }, '2027-01-04', '2027-01-11');
  expect(ran.map((instant) => new Date(instant).toUTCString().slice(0, 3)).join(' ')).toBe(days);
});

describe('after an outage', () => {
  const seven = Date.parse('2027-01-04T06:00Z');
  const missedAt = (fields, minutesLate) =>
    fire(specOf({ cron: '0 7 * * *', ...fields }), seven, seven + minutesLate * minute).instants.map(
      ({ missed }) => missed,
    );

  test('the 07:00 job still runs at 07:01, unless its policy is to skip', () => {
    expect([missedAt({}, 1), missedAt({ missed: 'skip' }, 1)]).toEqual([[false], [true]]);
  });

  test('a morning job does not run at night, and only the latest of several runs', () => {
    expect([missedAt({}, 16 * 60), missedAt({}, 48 * 60 + 5)]).toEqual([[true], [true, true, false]]);
  });

  test('late runs are spread out', () => {
    const delays = Array.from(
      { length: 20 },
      () => fire(specOf({ every: '1d' }), seven, seven + 30 * minute).instants[0].delay_ms,
    );
    expect(new Set(delays).size).toBe(20);
    expect(Math.max(...delays)).toBeLessThanOrEqual(minute);
  });

  test('every instant is accounted for once, however the clock jumps', async () => {
    const timings = fc.constantFrom({ cron: '*/7 * * * *' }, { cron: '15 2 * * *' }, { every: '45m' });
    await fc.assert(
      fc.property(
        timings,
        fc.array(fc.integer({ min: -60, max: 600 }), { maxLength: 8 }),
        (timing, jumps) => {
          const spec = specOf(timing);
          let now = Date.parse('2027-10-30T20:00Z');
          const first = firstAfter(spec, now);
          const seen = [];
          let due = first;
          for (const jump of jumps) {
            for (now += jump * minute; due <= now;) {
              const { instants, next } = fire(spec, due, now);
              seen.push(...instants.map(({ at }) => at));
              due = next;
            }
          }
          expect([...seen, due]).toEqual(instantsFrom(spec, first, seen.length + 1));
        },
      ),
      { seed: 1, numRuns: 30 },
    );
  });
});
