import { join } from 'node:path';
import { packageRoot } from '@tenon/runtime';
import { Api, gate, Launched, steps, testPort, useSharedTenon } from '@tenon/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { findChromium, launchChromium } from '../console/chromium.ts';
import { Receiver, verified } from '../scheduler/receiver.ts';

const tenon = useSharedTenon();

const input_schema = {
  type: 'object',
  properties: { order: { type: 'integer' } },
  required: ['order'],
  additionalProperties: false,
};
const refund = { name: 'refund', input: { order: 7 } };
const callThenRepeat = (...calls) => steps({ calls }, ({ results }) => results.join(' | '));
const resultsOf = async (api, session) =>
  (await api.events(session, 'tool.completed')).map(({ data }) => data);

async function withBackend(options = {}, spec = {}) {
  const backend = await Receiver.start();
  const tenant = await tenon.tenant({ script: callThenRepeat(refund), tenant: backend.allowed, ...options });
  await tenant.admin.put('/v1/tools/refund', { input_schema, url: backend.url, ...spec });
  return { backend, ...tenant, ann: tenant.api.as('ann') };
}

async function mint(api, body = {}) {
  const { token } = await api.post('/v1/tokens', { user: 'ann', agents: ['default'], ...body });
  return new Api(tenon.url, token);
}

const memberKey = async (admin) =>
  new Api(tenon.url, (await admin.post('/v1/keys', { role: 'member', user: 'ann' })).key);

async function withClient(spec = {}, calls = [refund]) {
  const tenant = await tenon.tenant({ script: callThenRepeat(...calls) });
  await tenant.admin.put('/v1/tools/refund', { input_schema, ...spec });
  const ann = await mint(tenant.api);
  const run = await ann.ask(await ann.session(), 'go');
  const answer = (body) =>
    ann.request('POST', `/v1/runs/${run.id}/tool-results`, { call_id: run.waiting_for[0].id, ...body });
  return { ...tenant, ann, run, answer };
}

describe('a function with a URL', () => {
  test('is called once it is approved, with a signature, the call’s id, the verified user and the context', async () => {
    const { backend, admin, api, ann, code } = await withBackend(
      { agent: { permissions: { mode: 'default' } } },
      { headers: { 'x-shop': 'a private value' } },
    );
    const run = await ann.ask(await ann.session(), 'go', { context: { account: 42 } });
    expect([run.status, backend.messages]).toEqual(['waiting', []]);
    await ann.post(`/v1/approvals/${run.waiting_for[0].id}`, { decision: 'allow' });
    expect((await ann.settled(run.id)).status).toBe('completed');

    const [message, ...others] = backend.messages;
    const [{ call_id, status }] = await resultsOf(ann, run.session_id);
    expect([status, others]).toEqual(['ok', []]);
    expect(verified(message, await api.get('/v1/signing-secret'))).toMatchObject({
      ...refund,
      call_id,
      user: 'ann',
      context: { account: 42 },
      tenant: code,
      run_id: run.id,
    });
    expect(message.headers).toMatchObject({ 'webhook-id': call_id, 'x-shop': 'a private value' });
    expect(JSON.stringify(await admin.get('/v1/tools/refund'))).not.toContain('a private value');
    expect((await admin.get('/v1/audit?action=tool.executed')).data[0].target).toBe(call_id);
  });

  test('is not called with input that breaks its schema, against a rule, or at an address that is not allowed', async () => {
    const { backend, admin, ann, code } = await withBackend();
    const session = await ann.session();
    const failure = async (input) => (await ann.tool(session, 'refund', input)).error.message;
    expect(await failure({ order: 'seven' })).toMatch(/schema.*order/);
    expect(await failure({ order: 7, user: 'bob' })).toContain('schema');
    await tenon.platform.put(`/admin/v1/tenants/${code}`, {});
    expect(await failure(refund.input)).toMatch(/was not called.*not a public address/);
    await admin.patch('/v1/settings', { permissions: { deny: ['refund'] } });
    expect(await failure(refund.input)).toContain('not permitted');
    expect(backend.messages).toEqual([]);
  });

  test('is an error if it refuses, redirects or is down, and unknown if it does not answer in time', async () => {
    const { backend, admin, ann } = await withBackend();
    const session = await ann.session();
    for (const status of [500, 307]) {
      backend.answer = () => status;
      await ann.tool(session, 'refund', refund.input);
    }
    await admin.put('/v1/tools/refund', { url: backend.url, timeout_seconds: 3 });
    backend.answer = () => gate();
    await ann.tool(session, 'refund', {});
    await expect.poll(() => backend.messages).toHaveLength(3);
    await admin.put('/v1/tools/refund', { url: backend.url });
    backend.close();
    await ann.tool(session, 'refund', {});
    expect((await resultsOf(ann, session)).map(({ status, output }) => `${status}: ${output}`)).toEqual([
      'error: The function answered 500.',
      'error: The function answered 307.',
      expect.stringMatching(/^unknown: .*within 3 s/),
      expect.stringMatching(/^error: The function was not called/),
    ]);
  });

  test('is unknown after a proxy’s 502 or 504, unless it only reads', async () => {
    const { backend, admin, ann } = await withBackend();
    const session = await ann.session();
    for (const effect of ['effect', 'read']) {
      await admin.put('/v1/tools/refund', { url: backend.url, effect });
      for (const status of [502, 504]) {
        backend.answer = () => status;
        await ann.tool(session, 'refund', {});
      }
    }
    const statuses = (await resultsOf(ann, session)).map(({ status }) => status);
    expect(statuses).toEqual(['unknown', 'unknown', 'error', 'error']);
  });

  test('cannot take a built-in tool’s name or an unusable schema', async () => {
    const { admin, api, model } = await tenon.tenant();
    await api.ask(await api.session(), 'hi');
    const put = async (name, body = {}) => (await admin.request('PUT', `/v1/tools/${name}`, body)).status;
    expect(model.requests[0].tools).toContain('exec');
    for (const name of [...model.requests[0].tools, 'mcp__a__b', 'a.b'])
      expect(await put(name), name).toBe(400);
    for (const schema of [{ type: 'string' }, { type: 'object', properties: { a: { $ref: '#/nowhere' } } }])
      expect(await put('mine', { input_schema: schema })).toBe(400);
  });
});

describe('a function without a URL', () => {
  test('parks the run until the client has posted each result, once', async () => {
    const { api, ann, run, answer } = await withClient({}, [refund, { ...refund, input: { order: 8 } }]);
    const asked = (await ann.events(run.session_id, 'function.requested')).map(({ data }) => data);
    expect(asked.map(({ input }) => input.order)).toEqual([7, 8]);
    expect(run.waiting_for).toEqual(asked.map(({ call_id }) => ({ type: 'tool_result', id: call_id })));

    const path = `/v1/runs/${run.id}/tool-results`;
    expect(
      (await api.as('bob').request('POST', path, { call_id: asked[0].call_id, output: 'x' })).status,
    ).toBe(404);
    const statuses = [];
    const posts = [{}, { output: 'x'.repeat(1_100_000) }, { call_id: 'other', output: 'x' }];
    for (const body of [...posts, { output: { ok: true } }, { output: { ok: true } }, { output: 'changed' }])
      statuses.push((await answer(body)).status);
    expect(statuses).toEqual([400, 413, 400, 200, 200, 409]);

    expect((await ann.settled(run.id)).waiting_for).toEqual([run.waiting_for[1]]);
    await answer({ call_id: asked[1].call_id, output: 'Declined.', status: 'error' });
    expect((await ann.settled(run.id)).output).toMatch(/^{"ok":true} \| .*Declined/);
    expect(await ann.events(run.session_id, 'function.requested')).toHaveLength(2);
  });

  test('takes a result only from the run’s own user, and for a backend’s run only from a backend', async () => {
    const { admin, api, ann } = await withClient();
    for (const user of ['ann', 'bob']) await admin.put(`/v1/users/${user}`, { groups: ['sales'] });
    const member = await memberKey(admin);
    const post = async (who, { id, waiting_for }) =>
      (await who.request('POST', `/v1/runs/${id}/tool-results`, { call_id: waiting_for[0].id, output: 'x' }))
        .status;

    const run = await api.as('ann').ask(await ann.session(), 'go');
    expect(await ann.events(run.session_id, 'function.requested')).toEqual([]);
    expect([await post(ann, run), await post(member, run), await post(api.as('ann'), run)]).toEqual([
      403, 403, 200,
    ]);
    const shared = await member.ask(await api.as('ann').session({ group: 'sales' }), 'go');
    expect([await post(api.as('bob'), shared), await post(member, shared)]).toEqual([403, 200]);
  });

  test('is not reached with another credential’s context by steering', async () => {
    const { admin, api } = await withClient();
    const [gold, plain] = [await mint(api, { context: 'gold' }), await mint(api)];
    const [member, backend] = [await memberKey(admin), api.as('ann')];
    const joins = async (first, second, options = {}) => {
      const { id, session_id } = await first.ask(await first.session(), 'go', options);
      return (
        (await second.post(`/v1/sessions/${session_id}/runs`, { input: 'more', when_busy: 'steer' })).id ===
        id
      );
    };
    expect(await joins(gold, plain)).toBe(false);
    expect(await joins(gold, member)).toBe(false);
    expect(await joins(backend, member, { context: 'gold' })).toBe(false);
    expect(await joins(gold, await mint(api, { context: 'gold' }))).toBe(true);
    expect(await joins(backend, backend, { context: 'gold' })).toBe(true);
    expect(await joins(backend, member)).toBe(true);
  });

  test('goes on without a result after its deadline, and takes none later or after a cancel', async () => {
    const late = await withClient({ timeout_seconds: 1 });
    const [{ data }] = await late.ann.events(late.run.session_id, 'function.requested');
    await expect
      .poll(async () => (await late.ann.get(`/v1/runs/${late.run.id}`)).output)
      .toContain('deadline');
    const path = `/v1/runs/${late.run.id}/tool-results`;
    expect((await late.ann.request('POST', path, { call_id: data.call_id, output: 'x' })).status).toBe(409);

    const cancelled = await withClient();
    await cancelled.ann.post(`/v1/runs/${cancelled.run.id}/cancel`);
    expect((await cancelled.answer({ output: 'x' })).status).toBe(409);
  });
});

test('a token reads no result of a backend’s tool run or compaction where the agent hides tools', async () => {
  const { api } = await tenon.tenant({ script: () => 'Noted.', agent: { user_tokens: { hide: ['tools'] } } });
  const [ann, backend] = [await mint(api), api.as('ann')];
  const session = await ann.session();
  for (const input of ['one', 'two']) await ann.ask(session, input);
  const runs = [
    await backend.tool(session, 'write_file', { path: 'ledger.txt', content: 'x' }),
    await backend.tool(session, 'read_file', { path: 'no-ledger.txt' }),
    await backend.post(`/v1/sessions/${session}/compact`, {}),
  ];
  expect(runs).toMatchObject([
    { output: expect.stringContaining('ledger') },
    { error: { message: expect.stringContaining('ledger') } },
    { output_json: { summary: expect.any(String) } },
  ]);
  const shown = [await ann.events(session), await ann.get(`/v1/sessions/${session}/runs`)];
  for (const { id } of runs) shown.push(await ann.get(`/v1/runs/${id}`));
  expect(JSON.stringify(shown)).not.toMatch(/ledger|summary|"context\./);
  expect((await ann.events(session, 'run.completed')).map(({ data }) => data.output)).toEqual([
    'Noted.',
    'Noted.',
    '',
    '',
  ]);
});

test.skipIf(!findChromium())(
  'the example page streams from an agent on another origin, whose function sees the right user',
  async () => {
    const port = await testPort();
    const held = gate();
    const { admin } = await tenon.tenant({
      tenant: { egress_allow: [`127.0.0.1:${port}`] },
      script: steps({ calls: [{ name: 'list_orders', input: { status: 'shipped' } }] }, ({ results }) => ({
        text: [
          'On its way: ',
          held,
          JSON.parse(results[0])
            .map(({ item }) => `<${item}>`)
            .join(),
        ],
      })),
    });
    const run = (file, TENON_KEY) =>
      new Launched(process.execPath, [join(packageRoot, 'docs/examples/support-page', file)], {
        TENON_URL: tenon.url,
        TENON_KEY,
        PORT: String(port),
      });
    const setup = run('setup.js', admin.key);
    expect(await setup.exited, setup.stderr).toBe(0);
    const backend = run('backend.js', setup.stdout.trim());
    onTestFinished(() => backend.stop());
    await backend.untilPrinted('Open http');
    const chromium = await launchChromium();
    onTestFinished(() => chromium.close());

    const askAs = async (customer) => {
      const page = await chromium.newPage();
      await page.goto(`http://127.0.0.1:${port}/?customer=${customer}`);
      await page.getByLabel('Your question').fill('Where is my order?');
      await page.getByRole('button', { name: 'Send' }).click();
      return () => page.locator('.agent, .problem').allTextContents();
    };
    const first = await askAs('customer-1');
    await expect.poll(first).toEqual(['On its way: ']);
    held.open();
    await expect.poll(first).toEqual(['On its way: <Teapot>']);
    await expect.poll(await askAs('customer-2')).toEqual(['On its way: <Desk lamp>']);

    const unsigned = { method: 'POST', body: JSON.stringify({ user: 'customer-1', input: {} }) };
    expect((await fetch(`http://127.0.0.1:${port}/functions/list_orders`, unsigned)).status).toBe(400);
    await admin.patch('/v1/settings', { allowed_origins: [] });
    await expect.poll(await askAs('customer-1')).toEqual([expect.stringMatching(/fetch|allowed_origins/)]);
  },
  300_000,
);

test('after a crash an effect is not called again, a read is, and a client can still answer', async () => {
  const client = await withClient();
  const worlds = [await withBackend(), await withBackend({}, { effect: 'read' })];
  const runs = [];
  for (const { backend, ann } of worlds) {
    backend.answer = () => (backend.messages.length === 1 ? gate() : 200);
    runs.push(await ann.post(`/v1/sessions/${await ann.session()}/runs`, { input: 'go' }));
    await backend.until('function.call');
  }
  await tenon.restart('SIGKILL');

  await client.answer({ output: 'Refunded.' });
  expect((await client.ann.settled(client.run.id)).output).toBe('Refunded.');
  const outcomes = [];
  for (const [index, { backend, ann }] of worlds.entries()) {
    const { session_id } = await ann.settled(runs[index].id);
    const ids = backend.messages.map(({ body }) => body.call_id);
    outcomes.push([(await resultsOf(ann, session_id))[0].status, ids.length, new Set(ids).size]);
  }
  expect(outcomes).toEqual([
    ['unknown', 1, 1],
    ['ok', 2, 1],
  ]);
});
