import { putSchedule } from '@tenon/contracts';
import { pause } from '@tenon/runtime';
import { percentile, report } from '../measure.ts';
import { Stage } from '../stage.ts';

/** How many schedules are stored. One in a hundred falls due in the same second. */
const stored = Number(process.env.BENCH_SCHEDULES ?? 100_000);
const tenants = Number(process.env.BENCH_TENANTS ?? 20);
const due = Math.ceil(stored / 100);

await using stage = await Stage.open('Schedules, from planned time to accepted run');
const admins = await Promise.all(Array.from({ length: tenants }, (_, index) => stage.tenant(`t${index}`)));
const body = { cron: '0 9 1 1 *', timezone: 'Europe/Berlin', input: 'hello' };
for (const admin of admins) await admin.call(putSchedule, { params: { name: 's0' }, body });

// Copies of what the API stored, each of a user of its own.
await stage.sql(`
  insert into users (tenant_id, id) select tenant_id, 'u' || n from schedules, generate_series(1, ${Math.ceil(stored / tenants)}) n;
  insert into schedules (tenant_id, owner, name, id, spec, actor, next_at)
    select tenant_id, 'user:' || u.id, 'daily', 'sch_' || tenant_id || u.id, spec, jsonb_build_object('user', u.id, 'key', null), next_at
    from schedules join users u using (tenant_id);
  analyze`);

/** Makes some schedules due in one second, and returns the milliseconds until each had its run. */
async function latencies(count: number): Promise<number[]> {
  const planned = new Date(Math.ceil(Date.now() / 1000) * 1000 + 2000);
  await stage.sql(
    `update schedules set next_at = $1 where id in (select id from schedules where name = 'daily' order by random() limit $2)`,
    [planned, count],
  );
  const accepted = `
    select extract(epoch from r.created_at - $1)::float * 1000 as ms from launches l
    join runs r on (r.tenant_id, r.id) = (l.tenant_id, l.run_id)
    where l.plan #>> '{facts,planned_at}' = $2 and r.status = 'completed' and l.status = 'completed'`;
  await pause(planned.getTime() - Date.now());
  for (let waited = 0; waited < 120; waited++) {
    await pause(1000);
    const rows = await stage.sql<{ ms: number }>(accepted, [planned, planned.toISOString()]);
    if (rows.length === count) return rows.map(({ ms }) => ms);
  }
  throw new Error(`Not all of ${count} schedules had a completed run.`);
}

const lone: number[] = [];
for (let round = 0; round < 5; round++) lone.push(...(await latencies(1)));
report(`ms, a lone one of ${stored}`, { p50: percentile(lone, 0.5), max: Math.max(...lone) });
for (const round of ['first', 'second']) {
  const burst = await latencies(due);
  report(`ms, ${due} due at once in ${tenants} tenants, ${round} time`, {
    p50: percentile(burst, 0.5),
    p99: percentile(burst, 0.99),
  });
}
