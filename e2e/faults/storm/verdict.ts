// `npm run test:faults`. See docs/faults.md.
import { randomInt } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { z } from 'zod';
import { checks } from './checks.ts';
import { planStorm, providerFaults, serverFaults, services } from './plan.ts';
import { Storm } from './storm.ts';
import { printSummary, runsUnderStrikes } from './summary.ts';

const { FAULTS_SEED: seed, FAULTS_RUNS: runs } = z
  .object({
    FAULTS_SEED: z.coerce.number().int().default(randomInt(1e9)),
    FAULTS_RUNS: z.coerce.number().int().min(100).default(1000),
  })
  .parse(process.env);

const storm = new Storm(await planStorm(seed, runs));
const named = checks.map((check) => [check.promise, check] as const);
const logFile = join(tmpdir(), `tenon-faults-${seed}.log`);

beforeAll(async () => {
  console.log(`\nFAULTS_SEED=${seed} FAULTS_RUNS=${runs} npm run test:faults\nThe log goes to ${logFile}.\n`);
  await storm.blow();
  await printSummary(storm);
});

afterAll(async () => {
  await storm.close();
  writeFileSync(logFile, storm.installation.log);
});

async function count(from: string): Promise<number> {
  return (await storm.installation.sql(`select from ${from}`)).length;
}

describe('the storm', () => {
  test('had every kind of fault, each while runs were under way', async () => {
    const kinds = new Set(storm.faults.strikes.map(({ fault }) => `${fault.kind} ${fault.target}`));
    expect(kinds.size).toBe(serverFaults.length + providerFaults.length + 3 * services.length);
    expect(Math.min(...(await runsUnderStrikes(storm)))).toBeGreaterThan(0);
  });

  test('cost runs their workers, and exhausted a budget', async () => {
    expect(await count('runs where recoveries > 0')).toBeGreaterThan(0);
    expect(await count(`runs where error ->> 'code' = 'budget_exceeded'`)).toBeGreaterThan(0);
  });
});

describe('afterwards', () => {
  test('every message was accepted, and most runs completed', async () => {
    expect(storm.clients.surprises).toEqual([]);
    expect(storm.clients.accepted).toHaveLength(runs);
    expect(await count(`runs where status = 'completed' and options -> 'launch' is null`)).toBeGreaterThan(
      runs / 2,
    );
  });

  test('no service met an error that it did not expect', () => {
    const errors = storm.installation.log
      .split('\n')
      .filter((line) => /"level":"error"|^Node\.js v/.test(line));
    // On a loaded machine Postgres can take over a minute to return. The call is then charged as lost.
    expect(errors.filter((line) => !line.includes('could not record usage'))).toEqual([]);
  });

  test.for(named)('%s', async ([, check]) => expect(await check.breaches(storm)).toEqual([]));
});

// Last, since these ruin the data.
describe('a forgery is noticed by the check that', () => {
  test.for(named)('%s', async ([, check]) => {
    for (const forge of check.forgeries) {
      const known = new Set(await check.breaches(storm));
      await (typeof forge === 'string' ? storm.installation.sql(forge) : forge(storm));
      const fresh = (await check.breaches(storm)).filter((breach) => !known.has(breach));
      expect(fresh, String(forge)).not.toEqual([]);
    }
  });
});
