import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { patchSettings } from '@tenon/contracts';
import { type Contender, contenderOf } from '../contenders.ts';
import { percentile, report, throughput } from '../measure.ts';
import { Stage } from '../stage.ts';

const features = [
  'guard judged_approval constraints injection judge_items locate admission forgetting skill_disclosure tool_disclosure',
  'notify cache_warming preflight interjection monitor completion continuation child_routing lessons',
].flatMap((names) => names.split(' '));

/** A judge that never answers: any wait for it would show. */
const judge = createServer(() => {}).listen(0, '127.0.0.1');
await once(judge, 'listening');
const judgeHost = `127.0.0.1:${(judge.address() as AddressInfo).port}`;

await using stage = await Stage.open('The judge’s features');

async function contender(code: string, agent: object, settings: object = {}): Promise<Contender> {
  const admin = await stage.tenant(code, {
    tenant: { egress_allow: [judgeHost] },
    agent: { tools: ['write_file'], ...agent },
  });
  await admin.call(patchSettings, { body: { ...settings } });
  return contenderOf(stage, admin);
}

const without = await contender('without', {
  features: Object.fromEntries(features.map((name) => [name, false])),
});
const byRule = await contender('rules', {});
const shadow = await contender('shadow', {}, { judge: { service: { url: `http://${judgeHost}/` } } });

/** Many short rounds in alternating order, since the difference is smaller than the machine's drift. */
async function compare(
  work: string,
  other: Contender,
  measure: (each: Contender) => Promise<number>,
): Promise<void> {
  const pairs: [number, number][] = [];
  for (let round = 0; round < 12; round++) {
    const early = round % 2 === 0 ? await measure(without) : undefined;
    const taken = await measure(other);
    pairs.push([taken, early ?? (await measure(without))]);
  }
  const median = (pick: (pair: [number, number]) => number): number => percentile(pairs.map(pick), 0.5);
  report(work, { with: median(([a]) => a), without: median(([, b]) => b), ratio: median(([a, b]) => a / b) });
}

const turns = (input: string, count: number) => (each: Contender) =>
  throughput(count, 32, async () => each.turn(await each.open(), input));

for (const each of [without, byRule]) await turns('hello', 600)(each);
await compare('no judge: turns/s, 32 concurrent', byRule, turns('hello', 256));
await compare('no judge: the same with one tool call', byRule, turns('[tool]', 96));
await compare('shadow, a judge that hangs: a tool turn in ms', shadow, async (each) => {
  const turn = async (): Promise<number> => each.turn(await each.open(), '[tool]');
  return 1000 / (await throughput(8, 1, turn));
});
judge.close().closeAllConnections();
