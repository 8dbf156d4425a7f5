import { gate, steps, useSharedTenon } from '@tenon/testing';
import { expect, test } from 'vitest';

const tenon = useSharedTenon();

/** A session whose first run is in mid-answer until the gate opens. */
async function busySession(options = {}) {
  const held = gate();
  const script = ({ input, userTexts }) =>
    input === 'slow' ? { text: ['partial ', held, 'end'] } : userTexts.join('+');
  const tenant = await tenon.tenant({ script, ...options });
  const session = await tenant.api.session();
  const stream = await tenant.api.stream(`/v1/sessions/${session}/runs`, { input: 'slow', stream: true });
  const { run_id } = await stream.until('message.delta');
  const send = (body, headers) => tenant.api.request('POST', `/v1/sessions/${session}/runs`, body, headers);
  return { ...tenant, held, session, stream, first: run_id, send };
}

test.each(['openai', 'anthropic'])(
  'twenty messages at once are answered in order, each seeing those before it (%s)',
  async (protocol) => {
    const { api, model } = await tenon.tenant({ protocol, script: ({ userTexts }) => userTexts.join(' ') });
    const session = await api.session();
    const runs = await Promise.all(Array.from({ length: 20 }, (_, n) => api.ask(session, `m${n}`)));

    const events = await api.events(session);
    const inputs = events.filter(({ type }) => type === 'message.user');
    const accepted = (await api.get(`/v1/sessions/${session}/runs`)).data.toReversed();
    expect(events.map(({ seq }) => seq)).toEqual(Array.from({ length: 80 }, (_, n) => n + 1));
    expect(inputs.map(({ run_id }) => run_id)).toEqual(accepted.map(({ id }) => id));
    const texts = inputs.map(({ data }) => data.text);
    expect(runs.map(({ output }) => output)).toEqual(
      runs.map((_, n) => texts.slice(0, texts.indexOf(`m${n}`) + 1).join(' ')),
    );
    expect(model.objections).toEqual([]);
  },
);

test('queue: a message waits outside the history until its run starts', async () => {
  const { api, session, send, held } = await busySession();
  const { body } = await send({ input: 'next' });
  expect(body.status).toBe('queued');
  expect(await api.events(session, 'message.user')).toHaveLength(1);
  held.open();
  expect((await api.settled(body.id)).output).toBe('slow+next');
});

test('reject: a busy session answers 409 and stores nothing', async () => {
  const { api, session, send, held, first } = await busySession();
  expect(await send({ input: 'next', when_busy: 'reject' })).toMatchObject({
    status: 409,
    body: { error: { code: 'conflict' } },
  });
  held.open();
  await api.settled(first);
  expect((await send({ input: 'later', when_busy: 'reject', wait: true })).body.output).toBe('slow+later');
  expect((await api.get(`/v1/sessions/${session}/runs`)).data).toHaveLength(2);
});

test('steer: the message joins the active run, which does not end before answering it', async () => {
  const { api, send, held, first } = await busySession();
  expect((await send({ input: 'also this', when_busy: 'steer' })).body.id).toBe(first);
  held.open();
  expect((await api.settled(first)).output).toBe('slow+also this');
});

test.each(['openai', 'anthropic'])(
  'steer: a message never lands between a call and its result (%s)',
  async (protocol) => {
    const held = gate();
    const script = ({ index }) =>
      index === 0 ? { text: ['Looking.', held], calls: [{ name: 'list_files' }] } : 'done';
    const { api, model } = await tenon.tenant({ protocol, script });
    const session = await api.session();
    const { id } = await api.post(`/v1/sessions/${session}/runs`, { input: 'look' });
    await expect.poll(() => model.requests).toHaveLength(1);
    await api.post(`/v1/sessions/${session}/runs`, { input: 'hurry', when_busy: 'steer' });
    held.open();
    expect((await api.settled(id)).output).toBe('done');
    expect((await api.events(session)).slice(2, 6).map(({ type }) => type)).toEqual([
      'message.assistant',
      'tool.started',
      'tool.completed',
      'message.user',
    ]);
    expect(model.requests[1]).toMatchObject({ input: 'hurry', results: ['The folder is empty.'] });
  },
);

test('interrupt: the active run is cancelled, and the new one answers', async () => {
  const { api, send, first } = await busySession();
  expect((await send({ input: 'stop that', when_busy: 'interrupt', wait: true })).body.output).toBe(
    'slow+stop that',
  );
  expect((await api.get(`/v1/runs/${first}`)).status).toBe('cancelled');
});

test('cancel stops the model call, and keeps the partial text and steering input', async () => {
  const { api, model, session, first, stream, send } = await busySession();
  await send({ input: 'aside', when_busy: 'steer' });
  expect((await api.post(`/v1/runs/${first}/cancel`)).status).toBe('cancelled');
  expect((await stream.untilEnded()).at(-1).type).toBe('run.cancelled');
  await expect.poll(() => model.requests[0].hungUp.aborted).toBe(true);
  expect((await api.events(session, 'message.assistant'))[0].data).toMatchObject({
    text: 'partial ',
    stop_reason: 'cancelled',
  });
  expect((await api.ask(session, 'again')).output).toBe('slow+aside+again');
  expect((await api.post(`/v1/runs/${first}/cancel`)).status).toBe('cancelled');
});

test('a queued run that is cancelled never reaches the model', async () => {
  const { api, session, send, held } = await busySession();
  const { body } = await send({ input: 'never mind' });
  expect((await api.post(`/v1/runs/${body.id}/cancel`)).status).toBe('cancelled');
  held.open();
  expect((await api.ask(session, 'next')).output).toBe('slow+next');
});

test('a cancel over the WebSocket while arguments are streaming leaves no half call behind', async () => {
  const call = { index: 0, id: 'c', function: { name: 'write_file', arguments: '{"path":' } };
  const events = [{ choices: [{ delta: { content: 'Writing.', tool_calls: [call] } }] }, gate()];
  const { api, model } = await tenon.tenant({ script: ({ index }) => (index === 0 ? { events } : 'fine') });
  const session_id = await api.session();
  const socket = await api.socket();
  socket.send({ type: 'run', session_id, input: 'write' });
  socket.send({ type: 'cancel', run_id: (await socket.until('message.delta')).run_id });
  await socket.until('run.cancelled');
  socket.close();
  expect((await api.ask(session_id, 'next')).output).toBe('fine');
  expect(JSON.stringify(model.requests[1].body.messages)).not.toContain('tool_call');
});

test('an Idempotency-Key returns the first run, also under a race, and refuses another body', async () => {
  const { api, model } = await tenon.tenant();
  const session = await api.session();
  const send = (who, id, input) =>
    who.request('POST', `/v1/sessions/${id}/runs`, { input, wait: true }, { 'idempotency-key': 'k' });
  const answers = await Promise.all(Array.from({ length: 8 }, () => send(api, session, 'once')));
  expect(new Set(answers.map(({ body }) => `${body.id} ${body.output}`)).size).toBe(1);
  expect(model.requests).toHaveLength(1);
  expect((await send(api, session, 'different')).status).toBe(409);
  expect((await send(api, await api.session(), 'once')).status).toBe(409);
  expect((await send(api.as('ann'), await api.as('ann').session(), 'her own')).body.output).toBe(
    'You said: her own',
  );

  const replay = await api.stream(
    `/v1/sessions/${session}/runs`,
    { input: 'once', stream: true },
    { 'idempotency-key': 'k' },
  );
  expect((await replay.untilEnded()).map(({ seq }) => seq)).toEqual([1, 2, 3, 4]);
});

test('a run stops at its step limit, and the session goes on', async () => {
  const script = ({ input }) => (input === 'loop' ? { calls: [{ name: 'list_files' }] } : 'fine');
  const { api, model } = await tenon.tenant({ script, agent: { limits: { max_steps: 3 } } });
  const session = await api.session();
  expect((await api.ask(session, 'loop')).error.code).toBe('step_limit');
  expect(model.requests).toHaveLength(3);
  expect((await api.ask(session, 'next')).output).toBe('fine');
});

test('a tenant never has more runs going than its limit, and the rest follow', async () => {
  const held = gate();
  const { api, model } = await tenon.tenant({
    script: () => ({ text: [held, 'ok'] }),
    tenant: { limits: { concurrent_runs: 2 } },
  });
  const sessions = await Promise.all(Array.from({ length: 10 }, () => api.session()));
  const runs = await Promise.all(sessions.map((id) => api.post(`/v1/sessions/${id}/runs`, { input: 'hi' })));
  await expect.poll(() => model.requests).toHaveLength(2);

  const other = await tenon.tenant();
  expect((await other.api.ask(await other.api.session(), 'hi')).status).toBe('completed');
  expect(model.requests).toHaveLength(2);
  held.open();
  for (const { id } of runs) expect((await api.settled(id)).status).toBe('completed');
});

test('a fork has the history and the files, and then goes its own way', async () => {
  const script = steps(({ userTexts }) => userTexts.join('+'));
  const { api } = await tenon.tenant({ script });
  const session = await api.session({
    messages: [
      { role: 'user', content: 'seed' },
      { role: 'assistant', content: 'ok' },
    ],
  });
  await api.tool(session, 'write_file', { path: 'deep/a.txt', content: 'original' });
  await api.ask(session, 'one');

  const fork = await api.post(`/v1/sessions/${session}/fork`);
  expect(fork.forked_from).toBe(session);
  expect((await api.ask(fork.id, 'two')).output).toBe('seed+one+two');
  await api.tool(fork.id, 'edit_file', { path: 'deep/a.txt', old_text: 'original', new_text: 'changed' });
  expect((await api.tool(fork.id, 'read_file', { path: 'deep/a.txt' })).output).toBe('changed');
  expect((await api.tool(session, 'read_file', { path: 'deep/a.txt' })).output).toBe('original');
  expect((await api.ask(session, 'three')).output).toBe('seed+one+three');

  const midRound = await api.post(`/v1/sessions/${session}/fork`, { through_seq: 3 });
  expect((await api.ask(midRound.id, 'cut')).output).toBe('seed+cut');
});

test('deleting a busy session stops its run and ends its stream', async () => {
  const { api, session, model, stream } = await busySession();
  await api.delete(`/v1/sessions/${session}`);
  await expect.poll(() => model.requests[0].hungUp.aborted).toBe(true);
  expect((await stream.untilEnded()).at(-1).error.code).toBe('not_found');
});

test('steer: another member’s message gets a run of its own', async () => {
  const held = gate();
  const { api, admin } = await tenon.tenant({ script: ({ input }) => ({ text: [held, input] }) });
  for (const user of ['ann', 'bob']) await admin.put(`/v1/users/${user}`, { groups: ['ops'] });
  const path = `/v1/sessions/${await api.as('ann').session({ group: 'ops' })}/runs`;
  const first = await api.as('ann').post(path, { input: 'hers' });
  const second = await api.as('bob').post(path, { input: 'his', when_busy: 'steer' });
  held.open();
  expect([
    (await api.as('ann').settled(first.id)).output,
    (await api.as('bob').settled(second.id)).output,
  ]).toEqual(['hers', 'his']);
});

test('steer: a message sent while a run waits reaches the model with the denial', async () => {
  const script = ({ index, input }) =>
    index === 0 ? { calls: [{ name: 'write_file', input: { path: 'a', content: '' } }] } : input;
  const { api, admin, model } = await tenon.tenant({ script, agent: { permissions: { mode: 'default' } } });
  const session = await api.session();
  const { id, waiting_for } = await api.ask(session, 'write');
  await api.post(`/v1/sessions/${session}/runs`, { input: 'use staging', when_busy: 'steer' });

  await admin.put('/v1/secrets/token', { value: 'very-secret-token' });
  const edit = { decision: 'allow', input: { path: 'a', content: 'very-secret-token' } };
  expect((await api.request('POST', `/v1/approvals/${waiting_for[0].id}`, edit)).status).toBe(400);

  await api.post(`/v1/approvals/${waiting_for[0].id}`, { decision: 'deny' });
  expect((await api.settled(id)).output).toBe('use staging');
  expect(model.requests).toHaveLength(2);
});

test('a pinned revision does not bring back a tool or a grant that was taken away', async () => {
  const { api, admin } = await tenon.tenant({ agent: { sandbox: { env: { GRANT: 'old grant' } } } });
  await admin.put('/v1/agents/default', { permissions: { mode: 'allow' }, tools: ['exec'] });
  const session = await api.session({ revision: 2 });
  expect((await api.tool(session, 'list_files', {})).error.message).toContain('no tool named');
  expect((await api.tool(session, 'exec', { command: 'echo "[$GRANT]"' })).output).toContain('[]');
});

test('a history too large to load fails the run, and leaves the service up', async () => {
  const { api, id } = await tenon.tenant();
  const session = await api.session({ messages: [{ role: 'user', content: 'seed' }] });
  await tenon.sql(
    `update events set data = json_build_object('text', repeat('x', 101000000)) where tenant_id = $1`,
    [id],
  );
  expect((await api.ask(session, 'hi')).error.code).toBe('too_large');
  expect((await api.ask(await api.session(), 'hi')).status).toBe('completed');
});
