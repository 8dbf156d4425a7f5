import { type Contender, inLongSessions, langGraphContender, tenonContender } from '../contenders.ts';
import { percentile, report, throughput } from '../measure.ts';
import { cpuMs, familyOf } from '../processes.ts';
import { Stage } from '../stage.ts';

const concurrency = 32;
const rounds = 3;

await using stage = await Stage.open('What a turn costs, beside LangGraph JS');
const [tenon, langGraph] = [await tenonContender(stage), await langGraphContender(stage)];

async function cpuPerTurn(contender: Contender, roots: number[], turns: number): Promise<number> {
  const used = (): number => cpuMs(roots.flatMap(familyOf));
  const before = used();
  await throughput(turns, concurrency, async () => contender.turn(await contender.open(), '[pace 60]'));
  await stage.untilQuiet();
  return (used() - before) / turns;
}

/** Tenon's sweeps would otherwise add to the Postgres time of the peer. */
async function withTenonPaused<T>(work: () => Promise<T>): Promise<T> {
  stage.tenon.kill('SIGSTOP');
  return work().finally(() => stage.tenon.kill('SIGCONT'));
}

async function walKilobytesPerTurn(contender: Contender, messages: number): Promise<number> {
  const turn = await inLongSessions(contender, concurrency * 2, messages);
  const position = async (): Promise<number> => {
    await stage.untilQuiet();
    return Number(
      (await stage.sql<{ at: string }>(`select pg_current_wal_insert_lsn() - '0/0' as at`))[0]?.at,
    );
  };
  const before = await position();
  await throughput(concurrency * 2, concurrency, turn);
  return ((await position()) - before) / (concurrency * 2) / 1024;
}

for (const contender of [tenon, langGraph]) {
  await throughput(600, concurrency, async () => contender.turn(await contender.open(), 'warm up'));
  await throughput(64, concurrency, async () => contender.turn(await contender.open(), '[pace 5]'));
}
await stage.untilQuiet();

const cpu: Record<'Tenon' | 'LangGraph', number[]> = { Tenon: [], LangGraph: [] };
for (let round = 0; round < rounds; round++) {
  cpu.Tenon.push(await cpuPerTurn(tenon, [stage.pid('tenon')], 96));
  cpu.LangGraph.push(
    await withTenonPaused(() => cpuPerTurn(langGraph, [langGraph.pid, stage.pid('postgres')], 96)),
  );
}
const [Tenon, LangGraph] = [percentile(cpu.Tenon, 0.5), percentile(cpu.LangGraph, 0.5)];
report('CPU ms a turn, all processes, chunks 60 ms apart', { Tenon, LangGraph, ratio: Tenon / LangGraph });

for (const [name, contender] of Object.entries({ Tenon: tenon, LangGraph: langGraph })) {
  const [fresh, long] = [await walKilobytesPerTurn(contender, 0), await walKilobytesPerTurn(contender, 200)];
  report(`kB of WAL a turn, ${name}`, { 'new session': fresh, '200 messages': long, ratio: long / fresh });
}
