import { createSession, createToolRun, listEvents } from '@tenon/contracts';
import { percentile, report } from '../measure.ts';
import { Stage } from '../stage.ts';

const calls = 60;
const warmUp = 10;

for (const backend of ['bubblewrap', 'landlock']) {
  await using stage = await Stage.open(`Commands under ${backend}`, { TENON_SANDBOX: backend });
  const client = await stage.tenant('bench');

  /** Each call is a run of its own, so each is preceded by a checkpoint. The times are those of the stored events. */
  const measure = async (work: string, command: string): Promise<void> => {
    const params = await client.call(createSession, { body: {} });
    for (let call = 0; call < warmUp + calls; call++) {
      const run = await client.call(createToolRun, {
        params,
        body: { tool: 'exec', input: { command }, wait: true },
      });
      if (run.status !== 'completed') throw new Error(`A command failed: ${JSON.stringify(run.error)}`);
    }
    const { data } = await client.call(listEvents, { params, query: { limit: 500 } });
    const timesOf = (type: string): number[] =>
      data.filter((event) => event.type === type).map(({ at }) => Date.parse(at));
    const started = timesOf('tool.started');
    const times = timesOf('tool.completed')
      .map((at, index) => at - (started[index] ?? 0))
      .slice(warmUp);
    report(work, { p50: percentile(times, 0.5), p95: percentile(times, 0.95) });
  };

  await measure('ms from tool.started to tool.completed, true', 'true');
  await measure('the same, after a change that git must save', 'echo line >> log');
}
