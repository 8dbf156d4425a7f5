import { type Contender, tenonContender } from '../contenders.ts';
import { percentile, report, throughput } from '../measure.ts';
import { Stage } from '../stage.ts';

const eventsPerTenant = 1000;
const rounds = 5;
const turnsPerRound = 1000;

/** Copies each tenant's one real session, with its run, events and usage, until the tenant has enough events. */
async function copySessions(stage: Stage): Promise<void> {
  const [longest] = await stage.sql<{ events: number }>('select max(last_seq) as events from sessions');
  const copies = Math.ceil(eventsPerTenant / (longest?.events ?? 1));
  const copy = (table: string, ...ids: string[]): string => `
    insert into ${table} select (jsonb_populate_record(t, jsonb_build_object(
      ${ids.map((id) => `'${id}', t.${id} || n`).join()}
    ))).* from generate_series(2, ${copies}) n, ${table} t;`;
  // The role of a replica fires no trigger: these things have already happened.
  await stage.sql(`set session_replication_role = replica;
    ${copy('sessions', 'id')} ${copy('runs', 'id', 'session_id')}
    ${copy('events', 'session_id', 'run_id')} ${copy('usage_records', 'id', 'session_id', 'run_id')}`);
  await stage.sql('vacuum analyze');
  await stage.sql('checkpoint');
}

/** Returns a turn that goes to each tenant in rotation, and gives its milliseconds. */
async function populate(stage: Stage, count: number): Promise<() => Promise<number>> {
  const tenants: Contender[] = [];
  await throughput(count, 8, async (index) => tenants.push(await tenonContender(stage, `tenant-${index}`)));
  let next = 0;
  const turn = async (): Promise<number> => {
    const tenant = tenants[next++ % count] as Contender;
    const started = performance.now();
    await tenant.turn(await tenant.open(), 'hello');
    return performance.now() - started;
  };
  await throughput(count, 8, turn);
  await stage.untilQuiet();
  await copySessions(stage);
  const [stored] = await stage.sql<Record<string, number>>(
    'select count(distinct tenant_id)::int as tenants, count(*)::int as events from events',
  );
  report('stored', stored ?? {});
  await throughput(2000, 8, turn);
  await stage.untilQuiet();
  return turn;
}

await using small = await Stage.open('A tenth of the tenants and events');
const smallTurn = await populate(small, 100);
await using large = await Stage.open('All of them');
const largeTurn = await populate(large, 1000);

for (const concurrency of [1, 8]) {
  const times: Record<'tenth' | 'all', number[]> = { tenth: [], all: [] };
  const measure = async (stage: Stage, turn: () => Promise<number>, into: number[]): Promise<void> => {
    await throughput(turnsPerRound / (concurrency === 1 ? 5 : 1), concurrency, async () =>
      into.push(await turn()),
    );
    await stage.untilQuiet();
  };
  for (let round = 0; round < rounds; round++) {
    await measure(small, smallTurn, times.tenth);
    await measure(large, largeTurn, times.all);
  }
  for (const share of [0.5, 0.95]) {
    const [tenth, all] = [percentile(times.tenth, share), percentile(times.all, share)];
    report(`ms a turn, ${concurrency} concurrent, p${share * 100}`, { tenth, all, ratio: all / tenth });
  }
}
