import { gate, useTenon } from '@tenon/testing';
import { Redis } from 'ioredis';
import { expect, test } from 'vitest';
import { Receiver, verified } from './receiver.ts';
import { until } from './until.ts';

const tenon = useTenon({ split: true });

const count = async (from, tenant) =>
  (await tenon.sql(`select count(*)::int from ${from} and tenant_id = $1`, [tenant]))[0].count;

test('three replicas killed in turn, and Valkey emptied, give each instant one occurrence and at most one run', async () => {
  const replicas = await Promise.all([tenon.replica('scheduler'), tenon.replica('scheduler')]);
  const { api, id, model } = await tenon.tenant();
  const names = ['a', 'b', 'c', 'd'];
  const first = {};
  for (const name of names) {
    const schedule = { cron: '* * * * * *', input: name, overlap: name < 'c' ? 'queue' : 'skip' };
    [first[name]] = (await api.put(`/v1/schedules/${name}`, schedule)).next_runs;
  }
  const untilMoreRuns = async () => {
    const before = model.requests.length;
    await expect.poll(() => model.requests.length, { interval: 2 }).toBeGreaterThan(before + names.length);
  };

  const valkey = new Redis(tenon.planeVariables('control').TENON_REDIS_URL);
  for (const blow of [
    () => replicas[0].stop('SIGKILL'),
    () => valkey.flushall().then(() => valkey.quit()),
    async () => tenon.kill('scheduler'),
    () => replicas[1].stop('SIGKILL'),
  ]) {
    await untilMoreRuns();
    await blow();
  }
  await untilMoreRuns();
  for (const name of names) await api.post(`/v1/schedules/${name}/pause`);
  await expect.poll(() => count('launches where ended_at is null', id)).toBe(0);

  const runs = [];
  for (const name of names) {
    const history = (await api.get(`/v1/schedules/${name}/occurrences?limit=500`)).data;
    const seconds = history.map(
      ({ planned_at }) => (Date.parse(planned_at) - Date.parse(first[name])) / 1000,
    );
    expect(seconds.toSorted((a, b) => a - b)).toEqual([...seconds.keys()]);
    expect(history.filter(({ status }) => status === 'failed')).toEqual([]);
    runs.push(...history.flatMap(({ run_id }) => run_id ?? []));
  }
  const stored = await tenon.sql('select id from runs where tenant_id = $1', [id]);
  expect(new Set(stored.map((run) => run.id))).toEqual(new Set(runs));
  expect(model.requests).toHaveLength(runs.length);
}, 180_000);

test('a scheduler that died between starting a run and recording it finds that run again', async () => {
  const { api, id, model } = await tenon.tenant();
  await api.post('/hooks/agent', { request_id: 'r1', session_key: 'one', prompt: 'Look.' });
  const { run_id } = await until(api, '/hooks/agent/tasks/r1', { status: 'succeeded' });
  await tenon.sql(
    `update launches set status = 'pending', run_id = null, output = null, ended_at = null, due_at = now() where tenant_id = $1`,
    [id],
  );
  await until(api, '/hooks/agent/tasks/r1', { status: 'succeeded', run_id });
  expect([model.requests.length, await count('sessions where true', id)]).toEqual([1, 1]);
});

test('after the scheduler is killed, a callback whose receiver was down arrives, and a workflow repeats no step', async () => {
  const [receiver, held] = [await Receiver.start(), gate()];
  receiver.close();
  const script = ({ userTexts }) => ({ text: userTexts.join().includes('second') ? [held, 'done'] : 'done' });
  const { api, admin, id, model } = await tenon.tenant({ tenant: receiver.allowed, script });
  await api.post('/hooks/agent', {
    request_id: 'r1',
    session_key: 'one',
    prompt: 'task',
    callback: { url: receiver.url },
  });
  const steps = ['first', 'second', 'third'].map((name) => ({ name, prompt: name }));
  await admin.put('/v1/workflows/flow', { steps });
  const run = await api.post('/v1/workflows/flow/runs');
  await expect.poll(() => model.requests.length).toBe(3);
  await expect.poll(() => count(`deliveries where attempts <> '[]'`, id)).toBe(1);

  tenon.kill('scheduler');
  held.open();
  await receiver.listen();
  const message = await receiver.until('hook.task.completed');
  expect(verified(message, await api.get('/v1/signing-secret'))).toMatchObject({
    request_id: 'r1',
    status: 'succeeded',
  });
  await until(api, `/v1/workflow-runs/${run.id}`, { status: 'completed' });
  const asked = model.requests.map(({ userTexts }) => /task|first|second|third/.exec(userTexts.join())[0]);
  expect(asked.filter((prompt) => prompt !== 'task')).toEqual(['first', 'second', 'third']);
});
