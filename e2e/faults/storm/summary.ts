import { effectsOf } from './checks.ts';
import type { Storm } from './storm.ts';

const tallies = {
  'sent runs': `select concat_ws(' ', status, error ->> 'code') from runs where options -> 'launch' is null`,
  occurrences: 'select status from launches',
  'tool calls': 'select status from tool_calls',
  approvals: 'select status from approvals',
  'model requests': 'select outcome from usage_records',
  'runs by workers lost': 'select recoveries::text from runs',
};

/** How many runs had been accepted and had not ended when each fault struck. */
export async function runsUnderStrikes({ installation, faults }: Storm): Promise<number[]> {
  const rows = await installation.sql(
    'select (select count(*)::int from runs where at between created_at and ended_at) from unnest($1::timestamptz[]) at',
    [faults.strikes.map(({ at }) => at)],
  );
  return rows.map(({ count }) => count);
}

export async function printSummary(storm: Storm): Promise<void> {
  const print = (name: string, text: string): void => console.log(`  ${name.padEnd(24)}${text}`);
  const { strikes } = storm.faults;
  const underWay = (await runsUnderStrikes(storm)).toSorted((a, b) => a - b);
  console.log();
  print('faults', `${strikes.length}, each with ${underWay[0]} to ${underWay.at(-1)} runs under way`);
  for (const [name, query] of Object.entries(tallies)) {
    const rows = await storm.installation.sql(
      `select kind, count(*) from (${query}) _ (kind) group by 1 order by 2 desc`,
    );
    print(name, rows.map(({ kind, count }) => `${kind}: ${count}`).join(', '));
  }
  print('side effects', String(effectsOf(storm).length));
  print('requests retried', String(storm.clients.retries));
  console.log('\n  The slowest answer in each outage, in ms: the first request, and the next');
  const outages = strikes.filter(({ answerMs }) => answerMs);
  for (const [name, own] of Map.groupBy(outages, ({ fault }) => `${fault.kind} ${fault.target}`)) {
    const slowest = (nth: number): number =>
      Math.round(Math.max(...own.map(({ answerMs }) => answerMs?.[nth] ?? 0)));
    print(name, `${slowest(0)}, ${slowest(1)}`);
  }
  console.log();
}
