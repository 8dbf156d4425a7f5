import { type Contender, inLongSessions, langGraphContender, tenonContender } from '../contenders.ts';
import { percentile, report, throughput } from '../measure.ts';
import { watchSteal } from '../processes.ts';
import { Stage } from '../stage.ts';

const concurrency = 32;
const rounds = 5;

await using stage = await Stage.open('Turns, beside LangGraph JS');
const contenders = { Tenon: await tenonContender(stage), LangGraph: await langGraphContender(stage) };

/** Alternates the two, and reports the median of each. `size` keeps the slower one's rounds short. */
async function compare(
  work: string,
  measure: (contender: Contender, size: number) => Promise<number>,
): Promise<void> {
  const results: Record<'Tenon' | 'LangGraph', number[]> = { Tenon: [], LangGraph: [] };
  const stolen = watchSteal();
  for (let round = 0; round < rounds; round++) {
    results.Tenon.push(await measure(contenders.Tenon, 4));
    await stage.untilQuiet();
    results.LangGraph.push(await measure(contenders.LangGraph, 1));
  }
  const [Tenon, LangGraph] = [percentile(results.Tenon, 0.5), percentile(results.LangGraph, 0.5)];
  report(work, { Tenon, LangGraph, ratio: Tenon / LangGraph, '% of CPU stolen': stolen() * 100 });
}

/** Making the session counts as part of Tenon's turn. LangGraph needs no such call. */
function newSessions(input: string, count: number): (contender: Contender, size: number) => Promise<number> {
  return (contender, size) =>
    throughput(count * size, concurrency, async () => contender.turn(await contender.open(), input));
}

for (const input of ['warm up', '[tool]']) {
  await newSessions(input, 300)(contenders.Tenon, 4);
  await newSessions(input, 300)(contenders.LangGraph, 1);
}

await compare('turns/s, 32 concurrent, new sessions', newSessions('hello', 192));
await compare('turns/s, the same with one tool call', newSessions('[tool]', 64));
await compare('turns/s, 32 concurrent, 200 earlier messages', async (contender, size) =>
  throughput(48 * size, concurrency, await inLongSessions(contender, concurrency, 200)),
);
await compare('first token in ms, 1 concurrent, p50', async (contender) => {
  const times: number[] = [];
  await throughput(60, 1, async () => times.push(await contender.turn(await contender.open(), 'hello')));
  return percentile(times, 0.5);
});
