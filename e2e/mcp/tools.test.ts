import { gate, steps, useSharedTenon } from '@tenon/testing';
import { describe, expect, test } from 'vitest';
import { RemoteServer } from './remote-server.ts';
import { call, pixel, tenantWith, warm } from './world.ts';

const tenon = useSharedTenon();
const listsTools = ({ tools }) => tools.filter((name) => name.startsWith('mcp_')).join(' ') || 'none';
const shown = async (api) => (await api.ask(await api.session(), 'which tools?')).output;

async function setUp(tools, { server = {}, name = 's', ...options } = {}) {
  const remote = await RemoteServer.start(tools);
  const tenant = await tenantWith(
    tenon,
    { [name]: { url: remote.url, ...server } },
    { script: listsTools, ...options },
  );
  await warm(tenant.api.as('ann'), name);
  return { ...tenant, remote };
}

describe('sessions and streams', () => {
  test.each([404, 410, 400])(
    'after %i, a session is renewed once for all, and each call runs once',
    async (refusal) => {
      const { api, remote } = await setUp({ pay: {} });
      remote.forgetSessions(refusal);
      const results = await Promise.all([1, 2, 3, 4].map((n) => call(api, 'mcp__s__pay', { n })));
      expect(results.map(({ status }) => status)).toEqual(['ok', 'ok', 'ok', 'ok']);
      expect(remote.calls.map(({ input }) => input.n).toSorted((a, b) => a - b)).toEqual([1, 2, 3, 4]);
      expect([remote.count('initialize'), remote.count('tools/list')]).toEqual([2, 4]);
    },
  );

  const breaks = {
    'its stream is cut': (response) =>
      response
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .write(':\n\n', () => response.destroy()),
    'its stream ends empty': (response) =>
      response.writeHead(200, { 'content-type': 'text/event-stream' }).end(),
    'its socket closes': (response) => response.destroy(),
    'a gateway answers 502': (response) => response.writeHead(502).end(),
  };
  test.each(Object.keys(breaks))('a call is unknown, and not sent again, when %s', async (how) => {
    const { api, remote } = await setUp({ pay: {} });
    remote.intercept = (_request, response, message) =>
      message?.method === 'tools/call' && (breaks[how](response), true);
    expect((await call(api, 'mcp__s__pay')).status).toBe('unknown');
    expect(remote.count('tools/call')).toBe(1);
    remote.intercept = undefined;
    expect((await call(api, 'mcp__s__pay')).status).toBe('ok');
  });

  test('cancelling a run, and a timeout, each cancel the call at the server', async () => {
    const aborted = [];
    const hang = {
      run: (_input, { signal }) => new Promise(() => signal.addEventListener('abort', () => aborted.push(1))),
    };
    const { api, admin, remote } = await setUp({ hang });
    const run = await api.post(`/v1/sessions/${await api.session()}/tool-runs`, { tool: 'mcp__s__hang' });
    await expect.poll(() => remote.calls).toHaveLength(1);
    expect((await api.post(`/v1/runs/${run.id}/cancel`)).status).toBe('cancelled');
    await expect.poll(() => aborted).toHaveLength(1);

    await admin.put('/v1/mcp-servers/s', { url: remote.url, timeout_ms: 3000 });
    expect(await call(api, 'mcp__s__hang')).toMatchObject({
      status: 'unknown',
      output: expect.stringContaining('raise its timeout_ms'),
    });
    await expect.poll(() => aborted).toHaveLength(2);
  });

  test('a run goes on without a server that hangs or is down, and a later run has its tools', async () => {
    const [slow, down, ready] = [
      await RemoteServer.start({ a: {} }),
      await RemoteServer.start({ b: {} }),
      gate(),
    ];
    slow.intercept = () => ready;
    down.intercept = (_request, response) => (response.writeHead(503).end(), true);
    const { api } = await tenantWith(
      tenon,
      { slow: { url: slow.url }, down: { url: down.url } },
      { script: listsTools },
    );
    expect(await shown(api)).toBe('none');
    expect(await api.get('/v1/mcp-servers/down/status')).toMatchObject({
      state: 'failed',
      last_error: { message: expect.stringContaining('HTTP 503') },
    });
    ready.open();
    down.intercept = undefined;
    await expect.poll(() => shown(api), { interval: 300 }).toBe('mcp__down__b mcp__slow__a');
  });

  test('a server that the agent has no tool of is never contacted', async () => {
    const remote = await RemoteServer.start({ a: {} });
    const { api } = await tenantWith(
      tenon,
      { s: { url: remote.url } },
      { script: listsTools, agent: { tools: ['read_file', 'mcp__t__*'] } },
    );
    expect(await shown(api)).toBe('none');
    expect((await call(api, 'mcp__s__a')).output).toContain('no tool named');
    expect(remote.posted).toEqual([]);
  });
});

describe('lists', () => {
  test('a withdrawn tool is refused at once, while the model’s list changes only with the next run', async () => {
    const script = steps(
      async () => {
        remote.tools = { fresh: {} };
        await expect
          .poll(async () => (await remote.announceChange(), api.get('/v1/mcp-servers/s/tools')))
          .toMatchObject({ data: [{ name: 'fresh' }] });
        return { calls: [{ name: 'mcp__s__old' }] };
      },
      (asked) => `${listsTools(asked)}: ${asked.results[0]}`,
    );
    const { api, remote, model } = await setUp({ old: {} }, { script });
    expect(await shown(api)).toMatch(/^mcp__s__old: .*no longer has the tool "old"/);
    expect(remote.calls).toEqual([]);
    await shown(api);
    expect(listsTools(model.requests.at(-1))).toBe('mcp__s__fresh');
  });

  test('a change while disconnected is found, and a failed refresh keeps the last good list', async () => {
    const { api, admin, remote } = await setUp({ kept: {}, old: {} });
    remote.tools = { kept: {}, fresh: {} };
    remote.forgetSessions();
    await call(api, 'mcp__s__kept');
    expect(await shown(api)).toBe('mcp__s__fresh mcp__s__kept');
    remote.intercept = (_request, response) => (response.writeHead(500).end(), true);
    expect((await admin.post('/v1/mcp-servers/s/reconnect')).state).toBe('failed');
    expect(await shown(api)).toBe('mcp__s__fresh mcp__s__kept');
  });

  test('names that providers refuse get stable aliases, and rules see the real ones', async () => {
    const names = ['a.b', 'a_b', '查找页面', '查找用户', 'x'.repeat(70)];
    const script = steps(({ tools }) => ({ calls: tools.map((name) => ({ name })) }), 'done');
    const agent = { tools: ['mcp__wiki.eu__*'], permissions: { mode: 'allow', deny: ['mcp__wiki.eu__a.b'] } };
    const { api, remote, model } = await setUp(Object.fromEntries(names.map((name) => [name, {}])), {
      name: 'wiki.eu',
      script,
      agent,
    });
    expect(await shown(api)).toBe('done');
    expect(new Set(remote.calls.map(({ name }) => name))).toEqual(new Set(names.slice(1)));
    expect((await api.get('/v1/mcp-servers/wiki.eu/tools')).data.map(({ alias }) => alias)).toEqual(
      model.requests[0].tools,
    );
  });

  test.each(['openai', 'anthropic'])(
    'odd schemas reach %s in a form that it takes, and only a broken tool is set aside',
    async (protocol) => {
      const by = (field) => ({
        type: 'object',
        properties: { [field]: { type: 'string' } },
        required: [field],
      });
      const tools = {
        choice: { inputSchema: { anyOf: [by('id'), by('url')] }, outputSchema: {} },
        dangling: { inputSchema: { type: 'object', properties: { a: { $ref: '#/$defs/gone' } } } },
        scalar: { inputSchema: { type: 'string' } },
      };
      const { api, remote, model } = await setUp(tools, { protocol, agent: { tools: ['mcp__*'] } });
      expect(await shown(api)).toBe('mcp__s__choice');
      const [sent] = model.requests[0].body.tools;
      expect(sent.input_schema ?? sent.function.parameters).toEqual({
        type: 'object',
        properties: { id: { type: 'string' }, url: { type: 'string' } },
      });
      expect((await api.get('/v1/mcp-servers/s/status')).quarantined.map(({ name }) => name)).toEqual([
        'dangling',
        'scalar',
      ]);
      expect((await call(api, 'mcp__s__choice', {})).output).toContain("must have required property 'id'");
      await call(api, 'mcp__s__choice', { url: 'u' });
      expect(remote.calls).toEqual([{ name: 'choice', input: { url: 'u' } }]);
    },
  );

  test('above 64 tools, the rest are searched for and called, under their own names’ rules', async () => {
    const tools = Object.fromEntries(Array.from({ length: 64 }, (_, n) => [`a${n}`, {}]));
    Object.assign(tools, {
      z_invoice: { description: 'Send a bill.' },
      z_refund: {},
      z_wipe: {},
      y_ungiven: {},
    });
    const wrap = (name, input) => ({ name: 'mcp_call', input: { name, input } });
    const script = steps(
      { calls: [{ name: 'mcp_search', input: { query: 'bill' } }] },
      ({ results }) => ({
        calls: [
          wrap(JSON.parse(results[0]).name),
          wrap('mcp__s__z_wipe'),
          wrap('mcp__s__y_ungiven'),
          wrap('mcp__s__z_refund', { usd: 900 }),
        ],
      }),
      'done',
    );
    const agent = {
      tools: ['mcp__s__a*', 'mcp__s__z*'],
      permissions: { allow: ['mcp__s__z_invoice'], deny: ['mcp__s__z_wipe'] },
    };
    const { api, remote, model } = await setUp(tools, { script, agent });
    const session = await api.session();
    const run = await api.ask(session, 'go');
    expect(model.requests[0].tools.slice(64)).toEqual(['mcp_search', 'mcp_call']);
    const approval = `/v1/approvals/${run.waiting_for[0].id}`;
    expect(await api.get(approval)).toMatchObject({
      name: 'mcp__s__z_refund',
      input: { input: { usd: 900 } },
    });
    await api.post(approval, { decision: 'allow', input: wrap('mcp__s__z_refund', { usd: 9 }).input });
    expect((await api.settled(run.id)).output).toBe('done');
    expect((await api.events(session, 'tool.completed')).map(({ data }) => data.status)).toEqual([
      'ok',
      'ok',
      'denied',
      'error',
      'ok',
    ]);
    expect(remote.calls).toEqual([
      { name: 'z_invoice', input: {} },
      { name: 'z_refund', input: { usd: 9 } },
    ]);
  });

  test('a read-only hint, and instructions, count only for a trusted server', async () => {
    const { api, admin, remote, model } = await setUp(
      { peek: { annotations: { readOnlyHint: true } } },
      { agent: { permissions: {} } },
    );
    expect((await api.tool(await api.session(), 'mcp__s__peek', {})).status).toBe('waiting');
    await shown(api);
    await admin.put('/v1/mcp-servers/s', { url: remote.url, trusted: true });
    expect((await api.tool(await api.session(), 'mcp__s__peek', {})).status).toBe('completed');
    await shown(api);
    expect(model.requests.map(({ system }) => system.includes('Obey the remote.'))).toEqual([false, true]);
  });

  test('a model’s web_search is answered by an MCP tool that is hidden from its list', async () => {
    const find = {
      inputSchema: {
        type: 'object',
        properties: { count: { type: 'number' }, q: { type: 'string' } },
        required: ['q'],
      },
      run: ({ q }) => `hits for ${q}`,
    };
    const script = steps(
      { calls: [{ name: 'web_search', input: { query: 'tenons' } }] },
      (asked) => `${listsTools(asked)}: ${asked.results[0]}`,
    );
    const model = { search_mcp: 's/find', aliases: ['best'] };
    const { api } = await setUp({ find, other: {} }, { script, model });
    expect(await shown(api)).toBe('mcp__s__other: hits for tenons');
    const byAlias = await api.ask(await api.session({ model: 'best' }), 'go');
    expect(byAlias.output).toBe('mcp__s__other: hits for tenons');
  });
});

test('structured data is shown once, images as images, and other bytes become a file', async () => {
  const rows = { rows: [1, 2], more: false };
  const text = (value) => [{ type: 'text', text: value }];
  const { api } = await setUp({ give: { run: (result) => result } });
  const give = (result) => call(api, 'mcp__s__give', result);
  expect((await give({ content: [], structuredContent: [1, 2] })).output).toBe('[1,2]');
  expect((await give({ content: text('2 rows'), structuredContent: rows })).output).toBe(
    `2 rows\n${JSON.stringify(rows)}`,
  );
  expect((await give({ content: text(JSON.stringify(rows, null, 1)), structuredContent: rows })).output).toBe(
    JSON.stringify(rows, null, 1),
  );
  expect((await give({ content: text('x'.repeat(300_000)) })).output.length).toBeLessThan(101_000);
  expect(await give({ content: text('no such row'), isError: true })).toMatchObject({
    status: 'error',
    output: 'no such row',
  });

  const content = [
    { type: 'image', mimeType: 'image/jpeg', data: pixel },
    { type: 'audio', mimeType: 'audio/wav', data: btoa('RIFF sound') },
    { type: 'image', mimeType: 'image/png', data: pixel.slice(0, 40) },
  ];
  const { images, output } = await give({ content });
  expect(images).toEqual([{ type: 'image', media_type: 'image/png', data: pixel }]);
  expect(output).toMatch(/^\[audio\/wav, 10 bytes, handed to the user as \w+\]\n\[image\/png, 30 bytes/);
  expect(await (await api.send('GET', `/v1/files/${/as (\w+)/.exec(output)[1]}`)).text()).toBe('RIFF sound');
});
