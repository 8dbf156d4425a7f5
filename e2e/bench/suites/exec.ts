import { createSession, createToolRun, listEvents } from '@tenon/contracts';
import { pause } from '@tenon/runtime';
import { percentile, report } from '../measure.ts';
import { Stage } from '../stage.ts';

const calls = 30;
const warmUp = 5;

interface Work {
  command: string;
  newSessions?: boolean;
  /** Stands for the model's turn between two commands. */
  pauseMs?: number;
}

for (const backend of ['bubblewrap', 'landlock']) {
  await using stage = await Stage.open(`Commands under ${backend}, ms from tool.started to tool.completed`, {
    TENON_SANDBOX: backend,
  });
  const client = await stage.tenant('bench');

  /** Each call is a run of its own, so its time includes a checkpoint. The times are those of the stored events. */
  const measure = async (title: string, { command, newSessions, pauseMs = 0 }: Work): Promise<void> => {
    const times: number[] = [];
    let params = await client.call(createSession, { body: {} });
    for (let call = 0, after = 0; call < warmUp + calls; call++) {
      if (newSessions) [params, after] = [await client.call(createSession, { body: {} }), 0];
      await pause(pauseMs);
      const run = await client.call(createToolRun, {
        params,
        body: { tool: 'exec', input: { command }, wait: true },
      });
      if (run.status !== 'completed') throw new Error(`A command failed: ${JSON.stringify(run.error)}`);
      const { data } = await client.call(listEvents, { params, query: { after } });
      const timeOf = (type: string): number =>
        Date.parse(data.find((event) => event.type === type)?.at ?? '');
      if (call >= warmUp) times.push(timeOf('tool.completed') - timeOf('tool.started'));
      after = data.at(-1)?.seq ?? after;
    }
    report(title, { best: Math.min(...times), p50: percentile(times, 0.5), p95: percentile(times, 0.95) });
  };

  await measure('true, 100 ms after the last command', { command: 'true', pauseMs: 100 });
  await measure('true, back to back', { command: 'true' });
  await measure('true, the first command of a new workspace', {
    command: 'true',
    newSessions: true,
    pauseMs: 50,
  });
  await measure('with a change that git must save first', { command: 'echo line >> log' });
}
