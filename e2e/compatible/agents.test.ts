import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { Api, gate, steps, testPort, useSharedTenon } from '@tenon/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { doors, failureOf, openAi, png, said } from './clients.ts';

const tenon = useSharedTenon();
const [chat, streamedChat, , streamedResponses, messagesDoor] = doors;
const model = 'agent:default';
const hi = { model, messages: said('Hi') };
const writeNote = {
  text: 'Writing.',
  calls: [{ name: 'write_file', input: { path: 'a.txt', content: 'x' } }],
};
const inSession = (session) => ({ headers: { 'x-tenon-session': session } });

async function runsOf(api) {
  const sessions = (await api.get('/v1/sessions')).data;
  const runs = await Promise.all(sessions.map(({ id }) => api.get(`/v1/sessions/${id}/runs`)));
  return runs.map(({ data }) => data.map(({ status }) => status));
}

/** A network between client and gateway. `route` gets each connection's number, and says what becomes of it. */
async function through({ key }, route) {
  const sockets = [];
  const server = createServer((client) => {
    const { url = tenon.url, drop } = route(sockets.push(client) - 1) ?? {};
    if (drop === 'request') return client.once('data', () => client.destroy());
    const gateway = connect(Number(new URL(url).port), '127.0.0.1');
    for (const socket of [client, gateway])
      socket.on('error', () => {}).on('close', () => [client, gateway].map((end) => end.destroy()));
    client.pipe(gateway);
    return drop === 'answer' ? gateway.once('data', () => client.destroy()) : gateway.pipe(client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void (server.close(), sockets.map((socket) => socket.destroy())));
  return new Api(`http://127.0.0.1:${server.address().port}`, key);
}

describe.each(doors)('an agent behind $name', (door) => {
  const ask = (api, fields, options) => door.ask(api, { ...hi, ...fields }, options);

  test('runs its own tools, in a session seeded with the conversation', async () => {
    const tenant = await tenon.tenant({
      script: (asked) => (asked.results.length > 0 ? 'Done.' : writeNote),
    });
    const history = [...said('I am Ann.'), { role: 'assistant', content: 'Hello, Ann.' }];
    const messages = [...history, door.image('Note this.', `data:image/png;base64,${png}`)];
    const heard = await ask(tenant.api, { system: 'Be brief.', messages });
    expect(heard).toMatchObject({
      text: door.streams ? 'Writing.\n\nDone.' : 'Done.',
      calls: [],
      stop: 'end',
    });
    expect([heard.raw.model, heard.tokens]).toEqual([model, [40, 0, 20]]);
    const [first] = tenant.model.requests;
    expect(first.userTexts).toEqual(expect.arrayContaining(['Be brief.', 'I am Ann.', 'Note this.']));
    expect(JSON.stringify(first.body)).toMatch(/Hello, Ann\..*iVBOR/);
    expect(await runsOf(tenant.api)).toEqual([['completed']]);
  });

  test('continues a named session with the last user message alone', async () => {
    const tenant = await tenon.tenant();
    const session = await tenant.api.session();
    await ask(tenant.api, { messages: said('One') }, inSession(session));
    await ask(tenant.api, { messages: said('One') }, inSession(session));
    const messages = [...said('Ignored'), { role: 'assistant', content: 'Ignored' }, ...said('Two')];
    await ask(tenant.api, { messages }, inSession(session));
    const inputs = await tenant.api.events(session, 'message.user');
    expect(inputs.map(({ data }) => data.text)).toEqual(['One', 'One', 'Two']);
  });

  test('gives JSON that fits the schema, or fails', async () => {
    const tenant = await tenon.tenant({ script: steps(writeNote, '```json\n{"city": "Oslo"}\n```') });
    expect((await ask(tenant.api, { json: true })).text).toBe('{"city": "Oslo"}');
    expect(tenant.model.requests[0].system).toContain('"required":["city"]');
    tenant.model.script = () => '{"town": "Oslo"}';
    const error = await failureOf(ask(tenant.api, { json: true }));
    expect(error).toBeInstanceOf(door.sdk.UnprocessableEntityError);
    expect(error.message).toContain('city');
  });

  test('ends its answer at a pending approval, and names it', async () => {
    const { api } = await tenon.tenant({
      script: steps(writeNote, 'Done.'),
      agent: { permissions: { mode: 'ask' } },
    });
    const { text } = await ask(api);
    const [approval] = (await api.get('/v1/approvals?status=pending')).data;
    expect(text).toContain(`Waiting for approval ${approval.id}`);
    const blocked = await failureOf(ask(api, {}, { ...inSession(approval.session_id), maxRetries: 2 }));
    expect(blocked).toBeInstanceOf(door.sdk.ConflictError);
    expect(blocked.message).toContain(approval.id);

    await api.post(`/v1/approvals/${approval.id}`, { decision: 'allow' });
    await expect.poll(() => runsOf(api)).toEqual([['completed']]);
  });
});

describe.each([chat, streamedResponses, messagesDoor])('an agent behind $name, with retries', (door) => {
  const ask = (api, options) => door.ask(api, hi, options);

  test('is not run again by the SDK when the run fails', async () => {
    const { api } = await tenon.tenant({ provider: { max_attempts: 1 }, script: () => ({ status: 500 }) });
    const error = await failureOf(ask(api, { maxRetries: 2 }));
    expect(error).toBeInstanceOf(door.sdk.InternalServerError);
    expect(error.headers.get('x-should-retry')).toBe('false');
    expect((await api.get(`/v1/runs/${error.headers.get('x-tenon-run')}`)).status).toBe('failed');
    expect(await runsOf(api)).toEqual([['failed']]);
  });

  test.each(['request', 'answer'])('runs once when the network drops the first %s', async (drop) => {
    const tenant = await tenon.tenant({ script: () => 'Only once.' });
    const api = await through(tenant.api, (connection) => connection === 0 && { drop });
    expect((await ask(api, { maxRetries: 2 })).text).toBe('Only once.');
    expect(await runsOf(tenant.api)).toEqual([['completed']]);
  });

  test('runs once when the client times out and tries again', async () => {
    const retried = gate();
    const tenant = await tenon.tenant({ script: () => retried.then(() => 'Only once.') });
    const api = await through(
      tenant.api,
      (connection) => void (connection > 0 && tenant.model.requests.length > 0 && retried.open()),
    );
    expect((await ask(api, { maxRetries: 8, timeout: 700 })).text).toBe('Only once.');
    await expect.poll(() => runsOf(tenant.api)).toEqual([['completed']]);
  });
});

test('a retry finds its run through another gateway, after the first one was killed', async () => {
  const port = await testPort();
  const replica = await tenon.replica('gateway', { TENON_PORT: String(port) });
  const tenant = await tenon.tenant({ script: () => replica.stop('SIGKILL').then(() => 'Only once.') });
  const api = await through(
    tenant.api,
    (connection) => connection === 0 && { url: `http://127.0.0.1:${port}` },
  );
  expect((await streamedChat.ask(api, hi, { maxRetries: 2 })).text).toBe('Only once.');
  expect(await runsOf(tenant.api)).toEqual([['completed']]);
});

test('equal requests each get a run, and each retry gets a run of its own user', async () => {
  const { api } = await tenon.tenant({ script: ({ index }) => `Answer ${index}` });
  const attempt = async (user, count) =>
    (await api.as(user).post('/v1/chat/completions', hi, { 'x-stainless-retry-count': count })).tenon.run_id;
  const firsts = await Promise.all([attempt('ann', 0), attempt('ann', 0)]);
  expect(new Set(firsts).size).toBe(2);
  expect(firsts).not.toContain(await attempt('bob', 1));
  expect(new Set(await Promise.all([attempt('ann', 1), attempt('ann', 1)]))).toEqual(new Set(firsts));

  await tenon.sql(`update agent_requests set expires_at = now()`);
  expect(firsts).not.toContain(await attempt('ann', 2));
});

test('an Idempotency-Key returns the first run, and is refused with another request', async () => {
  const { api } = await tenon.tenant();
  const options = { headers: { 'idempotency-key': 'order-7' } };
  const answers = await Promise.all([1, 2, 3].map(() => chat.ask(api, hi, options)));
  expect(new Set(answers.map(({ raw }) => raw.id)).size).toBe(1);
  expect((await failureOf(chat.ask(api, { ...hi, system: 'Other' }, options))).status).toBe(409);
  expect(await runsOf(api)).toEqual([['completed']]);
});

test('a response continues the session of the one before it, for its own user only', async () => {
  const tenant = await tenon.tenant();
  const as = (user) => openAi(tenant.api, { headers: { 'x-tenon-user': user } }).responses;
  const first = await as('ann').create({ model, input: 'One' });
  const next = { model, input: 'Two', previous_response_id: first.id };
  expect((await as('ann').create(next)).tenon.session_id).toBe(first.tenon.session_id);
  expect(tenant.model.requests[1].userTexts).toEqual(expect.arrayContaining(['One', 'Two']));
  expect((await failureOf(as('bob').create(next))).status).toBe(404);
  expect(
    (await failureOf(as('bob').create({ model, input: 'Two' }, inSession(first.tenon.session_id)))).status,
  ).toBe(404);
});

test('a stream ends when its key is revoked, and the run goes on', async () => {
  const [seen, revoked] = [gate(), gate()];
  const { api, admin } = await tenon.tenant({ script: () => ({ text: ['Hello', revoked, ' there'] }) });
  const { id, key } = await admin.post('/v1/keys', { role: 'service' });
  const failure = failureOf(streamedChat.ask(new Api(tenon.url, key), { ...hi, onText: seen.open }));
  await seen;
  await admin.delete(`/v1/keys/${id}`);
  expect((await failure).type).toBe('authentication_error');
  revoked.open();
  await expect.poll(() => runsOf(api)).toEqual([['completed']]);
});

test('a model call that is repeated does not repeat its text in the stream', async () => {
  const broken = Promise.withResolvers();
  const { api } = await tenon.tenant({
    script: ({ index }) => ({ text: index === 0 ? ['Hello', broken.promise] : 'Hello there' }),
  });
  const { text } = await streamedChat.ask(api, { ...hi, onText: () => broken.reject(new Error('reset')) });
  expect(text).toBe('Hello there');
});

test('what an agent cannot take is refused before a session is made', async () => {
  const { api, admin } = await tenon.tenant();
  const schema = (value) => ({
    extra: { response_format: { type: 'json_schema', json_schema: { schema: value } } },
  });
  const refusals = [
    [{ model: 'agent:nobody' }, 404, 'no agent "nobody"'],
    [{ model: 'agent:' }, 400, 'model'],
    [{ tools: true }, 400, 'its own tools'],
    [{ extra: { n: 2 } }, 400, 'one answer'],
    [{ messages: said(' ') }, 400, 'empty'],
    [{ messages: said('x'.repeat(2 ** 20 + 1)) }, 413, '1 MiB'],
    [{ messages: [...said('Hi'), { role: 'assistant', content: 'Well' }] }, 400, 'end with a user message'],
    [{ messages: [chat.image('?', 'https://images.invalid/a.png')] }, 400, 'base64'],
    [schema({ $ref: '#/missing' }), 400, 'schema'],
  ];
  for (const [fields, status, words] of refusals)
    expect(await failureOf(chat.ask(api, { ...hi, ...fields }))).toMatchObject({
      status,
      message: expect.stringContaining(words),
    });
  expect(await runsOf(api)).toEqual([]);

  await admin.put('/v1/agents/other', {});
  const elsewhere = inSession(await api.session({ agent: 'other' }));
  expect((await failureOf(chat.ask(api, hi, elsewhere))).message).toContain('is with the agent "other"');
});
