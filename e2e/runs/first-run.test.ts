import { gate, steps, useSharedTenon } from '@tenon/testing';
import { describe, expect, test } from 'vitest';

const tenon = useSharedTenon();

const writeThenRead = steps(
  ({ input }) => ({
    reasoning: 'First write it.',
    calls: [{ name: 'write_file', input: { path: 'notes/a.txt', content: input } }],
  }),
  { reasoning: 'Now read it.', calls: [{ name: 'read_file', input: { path: 'notes/a.txt' } }] },
  ({ results }) => `The file says: ${results[0]}`,
);

const toolRound = ['message.assistant', 'tool.started', 'tool.completed'];
const storedTypes = [
  'message.user',
  'run.started',
  ...toolRound,
  ...toolRound,
  'message.assistant',
  'run.completed',
];

const deliveries = {
  async sse(api, session, input) {
    const stream = await api.stream(`/v1/sessions/${session}/runs`, { input, stream: true });
    await stream.untilEnded();
    expect(stream.events.filter(({ seq }) => seq).map(({ type }) => type)).toEqual(storedTypes);
    expect(stream.ofType('reasoning.delta').map(({ data }) => data.text)).toEqual([
      'First write it.',
      'Now read it.',
    ]);
    return stream.text;
  },
  async websocket(api, session_id, input) {
    const socket = await api.socket();
    socket.send({ type: 'run', id: 1, session_id, input });
    const { run_id } = await socket.until('run.completed');
    socket.close();
    expect(socket.ofType('result').at(-1)).toMatchObject({ id: 1, data: { id: run_id } });
    expect(socket.events.filter(({ seq }) => seq).map(({ type }) => type)).toEqual(storedTypes);
    return socket.text;
  },
  async wait(api, session, input) {
    const run = await api.ask(session, input);
    expect(run).toMatchObject({
      status: 'completed',
      error: null,
      usage: { input_tokens: 60, output_tokens: 30 },
    });
    return run.output;
  },
};

describe.each(['openai', 'anthropic'])('over the %s protocol', (protocol) => {
  test.each(Object.keys(deliveries))(
    'two tenants each write a file, read it back and answer through %s',
    async (delivery) => {
      const tenants = [
        await tenon.tenant({ protocol, script: writeThenRead }),
        await tenon.tenant({ protocol, script: writeThenRead }),
      ];
      const answers = tenants.map(async ({ api, code }) =>
        deliveries[delivery](api, await api.session({ workspace: 'same' }), code),
      );
      expect(await Promise.all(answers)).toEqual(tenants.map(({ code }) => `The file says: ${code}`));
      expect(tenants.flatMap(({ model }) => model.objections)).toEqual([]);
    },
  );
});

test('a run is accepted with 202 and can be waited for', async () => {
  const { api } = await tenon.tenant();
  const accepted = await api.request('POST', `/v1/sessions/${await api.session()}/runs`, { input: 'hi' });
  expect(accepted.status).toBe(202);
  expect(await api.settled(accepted.body.id)).toMatchObject({
    status: 'completed',
    output: 'You said: hi',
    agent_revision: 2,
  });
});

test('wait gives the run as it stands at the time limit', async () => {
  const held = gate();
  const { api } = await tenon.tenant({ script: () => ({ text: [held, 'late'] }) });
  const { id } = await api.post(`/v1/sessions/${await api.session()}/runs`, { input: 'hi' });
  expect((await api.get(`/v1/runs/${id}?wait=0.2`)).status).toBe('running');
  held.open();
  expect((await api.settled(id)).output).toBe('late');
});

test('each model call leaves a usage row, priced when it was made', async () => {
  const script = () => ({ text: 'ok', usage: { input: 1000, output: 100, cached: 500 } });
  const { api, id } = await tenon.tenant({
    script,
    model: { pricing: { input: 3, output: 15, cache_read: 0.3 } },
  });
  const run = await api.as('ann').ask(await api.as('ann').session(), 'hi');
  expect(run.usage).toEqual({
    input_tokens: 1000,
    output_tokens: 100,
    cache_read_tokens: 500,
    cache_write_tokens: 0,
    cost_usd: 0.00465,
  });
  expect(await tenon.sql('select * from usage_records where tenant_id = $1', [id])).toMatchObject([
    { model: 'main:big', user_id: 'ann', agent: 'default', run_id: run.id, cost_nanos: '4650000' },
  ]);
});

test('with no model, a run fails at once and says how to add one', async () => {
  const { api, admin } = await tenon.tenant();
  await admin.put('/v1/agents/default', {});
  await admin.delete('/v1/providers/main');
  const run = await api.ask(await api.session(), 'hi');
  expect(run).toMatchObject({
    status: 'failed',
    error: { code: 'no_model', message: expect.stringContaining('PUT /v1/providers') },
  });
});

test('a client that arrives mid-answer gets the text so far, and leaving does not cancel', async () => {
  const held = gate();
  const { api } = await tenon.tenant({ script: () => ({ text: ['one ', 'two ', held, 'three'] }) });
  const session = await api.session();
  const first = await api.stream(`/v1/sessions/${session}/runs`, { input: 'count', stream: true });
  await expect.poll(() => first.text).toBe('one two ');
  first.close();

  const second = await api.stream(`/v1/sessions/${session}/events`, undefined, { 'last-event-id': '1' });
  await expect.poll(() => second.text).toBe('one two ');
  held.open();
  await second.until('run.completed');
  second.close();
  expect(second.text).toBe('one two three');
  expect(second.events.flatMap(({ seq }) => seq ?? [])).toEqual([2, 3, 4]);
});

test('a stream is not buffered by proxies, and a silent one gets heartbeats', async () => {
  const { api } = await tenon.tenant();
  const response = await api.send('GET', `/v1/sessions/${await api.session()}/events`, undefined, {
    accept: 'text/event-stream',
    'accept-encoding': 'gzip',
  });
  expect(Object.fromEntries(response.headers)).toMatchObject({
    'x-accel-buffering': 'no',
    'cache-control': 'no-cache, no-transform',
  });
  expect(response.headers.get('content-encoding')).toBeNull();
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  expect([(await reader.read()).value, (await reader.read()).value]).toEqual([':\n\n', ':\n\n']);
  await reader.cancel();
});
