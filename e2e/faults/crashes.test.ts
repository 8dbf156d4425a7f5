import { gate, useTenon } from '@tenon/testing';
import { beforeEach, expect, test } from 'vitest';

const tenon = useTenon({ split: true });
beforeEach(() => tenon.untilReady());

const answer = 'The first half, and the second.';

/** A run that has streamed half its answer, with a client that reconnects and shows what it is sent. */
async function midAnswer() {
  const held = gate();
  const script = ({ index }) => ({
    text: ['The first half, ', ...(index === 0 ? [held] : []), 'and the second.'],
  });
  const tenant = await tenon.tenant({ script });
  const session = await tenant.api.session();
  const client = { shown: '', events: [] };
  const following = (async () => {
    for await (const event of tenant.api.client.run(session, { input: 'go' })) {
      client.events.push(event);
      if (event.type === 'message.reset') client.shown = '';
      if (event.type === 'message.delta') client.shown += event.data.text;
      if (event.type === 'message.assistant' && event.data.text.startsWith(client.shown))
        client.shown = event.data.text;
    }
  })();
  await expect.poll(() => client.shown).toBe('The first half, ');
  return { ...tenant, session, held, client, following };
}

async function expectOneWholeTurn({ api, session, client, following }) {
  await following;
  expect(client.shown).toBe(answer);
  expect(client.events.flatMap(({ seq }) => seq ?? [])).toEqual([1, 2, 3, 4]);
  await tenon.untilReady();
  expect((await api.events(session)).map(({ type, data }) => [type, data.text ?? data.output])).toEqual([
    ['message.user', 'go'],
    ['run.started', undefined],
    ['message.assistant', answer],
    ['run.completed', answer],
  ]);
}

test.each(['session', 'model-router', 'gateway', 'nats', 'valkey'])(
  'a run finishes by itself after kill -9 of %s in mid-answer',
  async (name) => {
    const run = await midAnswer();
    const killed = tenon.pid(name);
    tenon.kill(name);
    run.held.open();
    await expectOneWholeTurn(run);
    await expect.poll(() => tenon.pid(name)).not.toBe(killed);
    expect((await run.api.ask(run.session, 'again')).output).toBe(answer);
  },
);

test('a queued run starts although Valkey is down', async () => {
  const run = await midAnswer();
  tenon.kill('valkey', 'SIGSTOP');
  try {
    const queued = await run.api.post(`/v1/sessions/${run.session}/runs`, { input: 'next' });
    run.held.open();
    expect((await run.api.settled(queued.id)).status).toBe('completed');
  } finally {
    tenon.kill('valkey');
  }
});

test('a session service that is told to stop hands its run over', async () => {
  const run = await midAnswer();
  tenon.kill('session', 'SIGTERM');
  await expectOneWholeTurn(run);
  expect(await tenon.sql('select recoveries, lease from runs where session_id = $1', [run.session])).toEqual([
    { recoveries: 0, lease: 2 },
  ]);
});

test('a worker that was paused past its lease writes nothing', async () => {
  const held = gate();
  const stale = {
    text: ['Stale ', held, 'answer.'],
    calls: [{ name: 'write_file', input: { path: 'stale.txt', content: 'x' } }],
  };
  const { api, model } = await tenon.tenant({
    script: ({ index }) => (index === 0 ? stale : 'Fresh answer.'),
  });
  const session = await api.session();
  const { id } = await api.post(`/v1/sessions/${session}/runs`, { input: 'go' });
  await expect.poll(() => model.requests).toHaveLength(1);

  const paused = tenon.pid('session');
  process.kill(paused, 'SIGSTOP');
  try {
    held.open();
    await tenon.replica('session');
    await expect
      .poll(() => tenon.sql('select output from runs where id = $1', [id]), { timeout: 60_000 })
      .toEqual([{ output: 'Fresh answer.' }]);
  } finally {
    process.kill(paused, 'SIGCONT');
  }
  await expect.poll(() => tenon.launcher.stderr).toMatch(new RegExp(`"run":"${id}".*let go of a run`));
  expect((await api.events(session)).map(({ type }) => type)).toEqual([
    'message.user',
    'run.started',
    'message.assistant',
    'run.completed',
  ]);
  expect((await api.tool(session, 'list_files', {})).output).toBe('The folder is empty.');
});
