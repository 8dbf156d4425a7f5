import { tenonContender } from '../contenders.ts';
import { percentile, report, throughput } from '../measure.ts';
import { cpuMs, familyOf, jointMegabytes, peakMegabytes } from '../processes.ts';
import { Stage } from '../stage.ts';

const count = 1000;

await using stage = await Stage.open(`${count} runs streaming at once, 2 chunks a second each`);
const tenon = await tenonContender(stage, 'bench', { limits: { concurrent_runs: count } });
const family = (): number[] => familyOf(stage.pid('tenon'));
const sessions: string[] = [];
await throughput(count, 32, async () => sessions.push(await tenon.open()));

const peak = { megabytes: 0, running: 0 };
async function sample(): Promise<void> {
  peak.megabytes = Math.max(peak.megabytes, jointMegabytes(family()));
  peak.running = Math.max(
    peak.running,
    (await stage.sql(`select from runs where status = 'running'`)).length,
  );
}

const before = { cpu: cpuMs(family()), at: performance.now() };
const sampling = setInterval(() => void sample(), 2000);
const turns = await Promise.allSettled(sessions.map((session) => tenon.turn(session, '[pace 500]')));
clearInterval(sampling);

const firstTokens = turns.flatMap((turn) => (turn.status === 'fulfilled' ? turn.value : []));
const elapsedMs = performance.now() - before.at;
report('runs', { 'at once': peak.running, failed: count - firstTokens.length, seconds: elapsedMs / 1000 });
report('peak MB', { Tenon: peakMegabytes(stage.pid('tenon')), 'with servers': peak.megabytes });
report('first token in ms, all sent at once', {
  p50: percentile(firstTokens, 0.5),
  worst: percentile(firstTokens, 1),
});
report('CPU, all processes', { '% of a core': ((cpuMs(family()) - before.cpu) * 100) / elapsedMs });
for (const turn of turns) if (turn.status === 'rejected') throw turn.reason;
