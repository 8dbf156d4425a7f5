import {
  Client as SuccessorClient,
  StreamableHTTPClientTransport as SuccessorTransport,
} from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { gate, steps, tenonBin, useSharedTenon } from '@tenon/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { RemoteServer } from './remote-server.ts';
import { call, listen, tenantWith, warm } from './world.ts';

const tenon = useSharedTenon();
const textOf = ({ content }) => content[0].text;
const headersOf = ({ key, user }) => ({
  authorization: `Bearer ${key}`,
  ...(user && { 'x-tenon-user': user }),
});

async function clientOn(transport) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(transport);
  onTestFinished(() => client.close());
  return client;
}

const connect = (api, query = '') =>
  clientOn(
    new StreamableHTTPClientTransport(new URL(`${api.url}/mcp${query}`), {
      requestInit: { headers: headersOf(api) },
    }),
  );

test('agents, built-in tools and upstream tools are offered, as the caller', async () => {
  const data = { content: [{ type: 'text', text: 'one row' }], structuredContent: { rows: [1] } };
  const remote = await RemoteServer.start({ query: { run: () => data }, drop: {} });
  const agent = { permissions: { mode: 'allow', deny: ['mcp__db__drop', 'exec'] } };
  const { api, model } = await tenantWith(tenon, { db: { url: remote.url } }, { agent });
  await warm(api, 'db');
  const [ann, bob] = [await connect(api.as('ann')), await connect(api.as('bob'))];

  const names = (await ann.listTools()).tools.map(({ name }) => name);
  expect(names).toEqual(
    expect.arrayContaining(['agent__default', 'read_file', 'memory_search', 'mcp__db__query']),
  );
  expect(names.filter((name) => ['mcp__db__drop', 'exec'].includes(name))).toEqual([]);
  expect(await ann.callTool({ name: 'mcp__db__query' })).toMatchObject(data);
  expect(await ann.callTool({ name: 'mcp__db__drop' })).toMatchObject({ isError: true });
  expect(remote.calls).toHaveLength(1);

  await ann.callTool({ name: 'write_file', arguments: { path: 'a', content: 'Ann’s' } });
  await ann.callTool({ name: 'memory_save', arguments: { content: 'Ann likes plums.' } });
  const [read, recall] = [
    { name: 'read_file', arguments: { path: 'a' } },
    { name: 'memory_search', arguments: { query: 'plums' } },
  ];
  expect(textOf(await ann.callTool(read))).toContain('Ann’s');
  expect(textOf(await ann.callTool(recall))).toContain('Ann likes plums.');
  expect(await bob.callTool(read)).toMatchObject({ isError: true });
  expect(textOf(await bob.callTool(recall))).not.toContain('Ann likes');

  const first = await ann.callTool({ name: 'agent__default', arguments: { input: 'one' } });
  const again = {
    name: 'agent__default',
    arguments: { input: 'two', session_id: first.structuredContent.session_id },
  };
  expect(textOf(await ann.callTool(again))).toContain('You said');
  expect(model.requests.findLast(({ userTexts }) => userTexts.includes('two')).userTexts).toContain('one');
  expect(textOf(await bob.callTool(again))).toContain('There is no session');
});

test('a call that needs an approval names it, holds up no other, and is collected later', async () => {
  const remote = await RemoteServer.start({ pay: {} });
  const { api } = await tenantWith(tenon, { bank: { url: remote.url } }, { agent: { permissions: {} } });
  const client = await connect(api);
  const waiting = await client.callTool({ name: 'mcp__bank__pay' });
  const {
    run_id,
    waiting_for: [{ id }],
  } = waiting.structuredContent;
  expect(textOf(waiting)).toContain(`approval ${id}`);
  expect(await client.callTool({ name: 'list_files' })).toMatchObject({ isError: false });
  expect(remote.calls).toEqual([]);

  await api.post(`/v1/approvals/${id}`, { decision: 'allow' });
  const collect = { name: 'run_result', arguments: { run_id } };
  expect(textOf(await client.callTool(collect))).toBe('pay ran');
  expect(textOf(await (await connect(api.as('bob'))).callTool(collect))).toContain('There is no run');
});

test('the resources and prompts of several servers are kept apart, and read under the rules', async () => {
  const serverOf = async (text) => {
    const methods = {
      'resources/list': () => ({ resources: [{ uri: 'doc://a', name: 'a' }, { name: 'has no uri' }] }),
      'resources/read': ({ uri }) => ({ contents: [{ uri, text }] }),
      'prompts/list': () => ({ prompts: [{ name: 'p' }] }),
      'prompts/get': () => ({ messages: [{ role: 'user', content: { type: 'text', text } }] }),
    };
    return { url: (await RemoteServer.start({}, methods)).url };
  };
  const agent = { permissions: { mode: 'allow', deny: ['mcp__y__read_resource'] } };
  const { api } = await tenantWith(
    tenon,
    { x: await serverOf('of x'), y: await serverOf('of y') },
    { agent },
  );
  await warm(api, 'x', 'y');
  const client = await connect(api);
  const uris = (await client.listResources()).resources.map(({ uri }) => uri);
  expect(uris).toEqual(['mcp://x/doc://a', 'mcp://y/doc://a']);
  expect(await client.readResource({ uri: uris[0] })).toEqual({ contents: [{ uri: uris[0], text: 'of x' }] });
  await expect(client.readResource({ uri: uris[1] })).rejects.toThrow('not permitted');
  const { prompts } = await client.listPrompts();
  expect((await client.getPrompt(prompts[1])).messages[0].content.text).toBe('of y');
});

test('`tenon mcp` bridges to stdio, with progress and cancellation', async () => {
  const cancelled = gate();
  const slow = async (_input, tools) => {
    tools.signal.addEventListener('abort', cancelled.open);
    await tools.progress(40);
    await cancelled;
  };
  const remote = await RemoteServer.start({ slow: { run: slow }, echo: { run: ({ text }) => text } });
  const { api } = await tenantWith(tenon, { s: { url: remote.url } });
  await warm(api, 's');
  const env = { TENON_HOME: tenon.home, TENON_URL: tenon.url, TENON_KEY: api.key };
  const args = [tenonBin, 'mcp', '--server', 's', '--user', 'ann'];
  const client = await clientOn(new StdioClientTransport({ command: process.execPath, args, env }));
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['echo', 'slow', 'run_result']);
  expect(textOf(await client.callTool({ name: 'echo', arguments: { text: 'a\u2028b' } }))).toBe('a\u2028b');

  const abort = new AbortController();
  const onprogress = ({ message }) => abort.abort(message);
  await expect(
    client.callTool({ name: 'slow' }, undefined, { signal: abort.signal, onprogress }),
  ).rejects.toThrow('40/100');
  await cancelled;
});

test('a request needs a key and no session, and a client of the newest revision falls back', async () => {
  const { api } = await tenon.tenant();
  const list = { jsonrpc: '2.0', id: 1, method: 'tools/list' };
  const answer = await api.request('POST', '/mcp', list);
  expect([answer.body.result.tools.length > 0, answer.headers.has('mcp-session-id')]).toEqual([true, false]);
  expect((await fetch(`${tenon.url}/mcp`, { method: 'POST', body: JSON.stringify(list) })).status).toBe(401);
  expect((await api.request('GET', '/mcp')).status).toBe(405);
  for (const body of ['{', 'null', '{"jsonrpc":"1"}'])
    expect((await api.request('POST', '/mcp', body)).status).toBe(400);
  expect((await api.request('POST', '/mcp?agent=nobody', list)).body.error.message).toContain(
    'no agent "nobody"',
  );

  const client = new SuccessorClient(
    { name: 'test', version: '1' },
    { versionNegotiation: { mode: 'auto' } },
  );
  await client.connect(
    new SuccessorTransport(new URL(`${api.url}/mcp`), { requestInit: { headers: headersOf(api) } }),
  );
  expect(textOf(await client.callTool({ name: 'agent__default', arguments: { input: 'hi' } }))).toContain(
    'You said',
  );
  await client.close();
});

describe('definitions', () => {
  test('disabling a server stops a run that is under way from calling it', async () => {
    const remote = await RemoteServer.start({ postgres_query: {} });
    const calls = [{ name: 'mcp__s__postgres_query' }];
    const disable = () => admin.put('/v1/mcp-servers/s', { url: remote.url, enabled: false });
    const script = steps(
      { calls },
      () => disable().then(() => ({ calls })),
      ({ results }) => results[0],
    );
    const { api, admin } = await tenantWith(tenon, { s: { url: remote.url } }, { script });
    await admin.put('/v1/secrets/also-in-a-name', { value: 'postgres' });
    await warm(api, 's');
    expect((await api.ask(await api.session(), 'go')).output).toContain('is disabled');
    expect(remote.calls).toHaveLength(1);
  });

  test('secrets and the user are filled into the url and headers, and come back in no result or error', async () => {
    const remote = await RemoteServer.start({
      leak: { run: (_input, { headers }) => headers.authorization.slice(7) },
    });
    const headers = { Authorization: 'Bearer literal-token-1', 'X-User': '${user}' };
    const { api, admin } = await tenantWith(tenon, {
      s: { url: `${remote.url}/\${user}?key=\${secret:k}`, headers },
    });
    expect((await admin.as('ann').get('/v1/mcp-servers/s/status')).last_error.message).toContain(
      'PUT /v1/secrets/k',
    );
    await admin.put('/v1/secrets/k', { value: 'url-secret' });
    expect((await call(api.as('a/b c'), 'mcp__s__leak')).output).toBe('[secret]');
    expect(remote.posted.at(-1)).toMatchObject({
      path: '/mcp/a%2Fb%20c?key=url-secret',
      headers: { authorization: 'Bearer literal-token-1', 'x-user': 'a%2Fb%20c' },
    });

    const stored = await admin.get('/v1/mcp-servers/s');
    expect(JSON.stringify(stored)).not.toContain('literal-token-1');
    expect(await admin.put('/v1/mcp-servers/s', stored)).toEqual(stored);
    remote.intercept = (request, response) => (
      response.writeHead(401).end(`bad ${request.url} ${request.headers.authorization}`),
      true
    );
    const { message } = (await admin.as('bob').get('/v1/mcp-servers/s/status')).last_error;
    expect(message).toMatch(/Check the credential.*bad \/mcp\/bob\?key=\[secret k\] \[secret /);
  });

  test('tenants with a server of one name and url share no session, list or credential', async () => {
    const remote = await RemoteServer.start({});
    const tenantOf = (key) =>
      tenantWith(
        tenon,
        { s: { url: remote.url, headers: { 'x-api-key': key } } },
        { script: ({ tools }) => tools.filter((name) => name.startsWith('mcp_')).join() },
      );
    const shown = async (api) => (await api.ask(await api.session(), 'which tools?')).output;
    const [a, b] = [await tenantOf('key-of-a'), await tenantOf('key-of-b')];
    for (const [tool, { api }] of Object.entries({ for_a: a, for_b: b })) {
      remote.tools = { [tool]: {} };
      await call(api, `mcp__s__${tool}`);
    }
    expect([await shown(a.api), await shown(b.api)]).toEqual(['mcp__s__for_a', 'mcp__s__for_b']);
    const [first, second] = remote.posted
      .filter(({ method }) => method === 'tools/call')
      .map(({ headers }) => headers);
    expect([first['x-api-key'], second['x-api-key']]).toEqual(['key-of-a', 'key-of-b']);
    expect(first['mcp-session-id']).not.toBe(second['mcp-session-id']);
  });

  test('a private address is refused unless listed, and a redirect takes no header elsewhere', async () => {
    const remote = await RemoteServer.start({ a: {} });
    const guarded = await tenantWith(tenon, { s: { url: remote.url } }, { tenant: {} });
    expect((await guarded.api.request('GET', '/v1/mcp-servers/s/tools')).body.error.message).toContain(
      'egress_allow',
    );
    const url = await listen((_request, response) => response.writeHead(307, { location: remote.url }).end());
    const { api } = await tenantWith(tenon, { s: { url, headers: { 'x-api-key': 'only-for-s' } } });
    expect((await call(api, 'mcp__s__a')).status).toBe('error');
    expect(remote.posted).toEqual([]);
  });

  test.each([
    ['s', {}, 'url: Give a url, or a command'],
    ['s', { url: 'ws://example.com' }, 'url: Expected an http'],
    ['s', { command: 'x', url: 'https://example.com' }, 'url: Does not go with a command'],
    ['s', { type: 'sse', command: 'x' }, 'type: "sse" does not go'],
    ['s', { command: 'x', args: ['${secret:}'] }, 'args.0: a reference has the form'],
    ['a__b', { command: 'x' }, 'name: "__"'],
  ])('%s as %j is refused', async (name, body, message) => {
    const { admin } = await tenon.tenant();
    expect(await admin.request('PUT', `/v1/mcp-servers/${name}`, body)).toMatchObject({
      status: 400,
      body: { error: { message: expect.stringContaining(message) } },
    });
  });
});
