import {
  existsSync,
  mkdtempSync,
  readFileSync,
  copyFileSync,
  globSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { randomToken } from '@tenon/runtime';
import { Launched, steps, testPort, useTenon } from '@tenon/testing';
import sharp from 'sharp';
import { create as pack } from 'tar';
import { describe, expect, onTestFinished, test } from 'vitest';
import { successorServer } from './programs/successor.js';
import {
  call,
  listen,
  modules,
  officialPackage,
  onLoopbackOnly,
  processesWith,
  programs,
  tenantWith,
  variables,
  warm,
} from './world.ts';

const tenon = useTenon({ variables: { ...variables, TENON_MCP_TENANT_CONNECTIONS: '3' } });
const everything = officialPackage('server-everything');
const stubborn = (marker, rest = {}) => ({
  command: 'node',
  args: [join(programs, 'stubborn.js'), marker],
  ...rest,
});
const whoami = async (api, server = 's') => JSON.parse((await call(api, `mcp__${server}__whoami`)).output);

const remotes = [];

async function everythingOn(transport, path) {
  const port = await testPort();
  const server = new Launched(process.execPath, [...onLoopbackOnly, everything, transport], {
    PORT: String(port),
  });
  onTestFinished(() => server.stop('SIGKILL'));
  await server.untilPrinted(`port ${port}`);
  remotes.push(server);
  return { url: `http://127.0.0.1:${port}${path}` };
}

describe('the reference servers', () => {
  const transports = {
    stdio: async () => ({ command: 'node', args: [everything, 'stdio'] }),
    http: () => everythingOn('streamableHttp', '/mcp'),
    sse: () => everythingOn('sse', '/sse'),
  };

  test.each(Object.keys(transports))('server-everything works from a run over %s', async (transport) => {
    const calls = Object.entries({
      echo: { message: 'héllo' },
      'get-structured-content': { location: 'Chicago' },
      'trigger-long-running-operation': { duration: 0.2, steps: 2 },
      list_resources: {},
      read_resource: { uri: 'demo://resource/dynamic/text/1' },
      get_prompt: { name: 'args-prompt', arguments: { city: 'Oslo' } },
      'get-tiny-image': {},
    }).map(([name, input]) => ({ name: `mcp__all__${name}`, input }));
    const { api, model } = await tenantWith(
      tenon,
      { all: await transports[transport]() },
      { script: ({ index }) => (index === 0 ? { calls } : 'done') },
    );
    await warm(api, 'all');
    const session = await api.session();
    const stream = await api.stream(`/v1/sessions/${session}/runs`, { input: 'go', stream: true });
    await stream.until('run.completed');

    const results = stream.ofType('tool.completed').map(({ data }) => data);
    expect(results.map(({ status }) => status)).toEqual(calls.map(() => 'ok'));
    expect(results[0].output).toBe('Echo: héllo');
    expect(JSON.parse(results[1].output)).toHaveProperty('temperature');
    expect(stream.ofType('tool.output').map(({ data }) => data.text)).toContain('1/2\n');
    expect(results[3].output).toContain('demo://resource/static/document/');
    expect(results[4].output).toContain('Resource 1');
    expect(results[5].output).toContain('Oslo');
    expect(JSON.stringify(model.requests.at(-1).body)).toContain('"url":"data:image/png;base64,');
    expect(await api.get('/v1/mcp-servers/all/status')).toMatchObject({ state: 'connected', transport });
  });

  test.each(['http', 'sse'])('a call is unknown when its server is killed, over %s', async (transport) => {
    const { api } = await tenantWith(tenon, { all: await transports[transport]() });
    const work = { tool: 'mcp__all__trigger-long-running-operation', input: { duration: 600, steps: 6000 } };
    const stream = await api.stream(`/v1/sessions/${await api.session()}/tool-runs`, {
      ...work,
      stream: true,
    });
    await stream.until('tool.output');
    await remotes.at(-1).stop('SIGKILL');
    expect((await stream.until('tool.completed')).data.status).toBe('unknown');
    expect((await call(api, 'mcp__all__echo', { message: '' })).output).toContain('Nothing listens');
  });

  test('a url that refuses Streamable HTTP falls back to SSE', async () => {
    const { url } = await everythingOn('sse', '');
    const front = await listen(async (request, response) => {
      const path = request.url.replace('/legacy', '/sse');
      const body = request.method === 'POST' ? await buffer(request) : undefined;
      const answer = await fetch(url + path, {
        method: request.method,
        body,
        headers: { 'content-type': 'application/json' },
      });
      response.writeHead(answer.status, {
        'content-type': answer.headers.get('content-type') ?? 'text/plain',
      });
      Readable.fromWeb(answer.body)
        .on('error', () => {})
        .pipe(response);
    });
    const { api } = await tenantWith(tenon, {
      old: { url: `${front}/legacy` },
      strict: { type: 'http', url: `${front}/legacy` },
    });
    expect(await call(api, 'mcp__old__echo', { message: 'hi' })).toMatchObject({ output: 'Echo: hi' });
    expect((await call(api, 'mcp__strict__echo')).output).toContain('HTTP 404. Check its url and type.');
  });

  test('server-filesystem works from a run, and sees only its own folder', async () => {
    const script = steps(
      { calls: [{ name: 'mcp__fs__write_file', input: { path: 'a.txt', content: 'kept' } }] },
      { calls: [{ name: 'mcp__fs__read_text_file', input: { path: 'a.txt' } }] },
      ({ results }) => results[0],
    );
    const fs = { command: 'node', args: [officialPackage('server-filesystem'), '.', '/'] };
    const { api, admin } = await tenantWith(tenon, { fs }, { script });
    await warm(api, 'fs');
    expect((await api.ask(await api.session(), 'go')).output).toBe('kept');
    await admin.post('/v1/mcp-servers/fs/reconnect');
    expect((await call(api, 'mcp__fs__read_text_file', { path: 'a.txt' })).output).toBe('kept');
    expect(await call(api, 'mcp__fs__list_directory', { path: tenon.home })).toMatchObject({
      status: 'error',
    });
  });

  test('a server of revision 2026-07-28 alone is reached over HTTP and stdio', async () => {
    const handler = createMcpHandler(successorServer, { legacy: 'reject' });
    const url = await listen(async (request, response) => {
      const { method, headers } = request;
      const answer = await handler.fetch(
        new Request(url, { method, headers, body: method === 'POST' ? await buffer(request) : undefined }),
      );
      response.writeHead(answer.status, Object.fromEntries(answer.headers));
      Readable.from(answer.body ?? []).pipe(response);
    });
    // From standard input's folder, Node would not find the SDK.
    const source = readFileSync(join(programs, 'successor.js'), 'utf8').replace(
      "process.argv[2] === 'stdio'",
      'true',
    );
    const local = {
      command: 'sh',
      args: ['-c', 'cd "$0" && exec node --input-type=module -e "$1"', modules, source],
    };
    const { api } = await tenantWith(tenon, { remote: { url }, local });
    for (const name of ['remote', 'local']) {
      expect(await call(api, `mcp__${name}__double`, { n: 21 })).toMatchObject({ output: 'twice is 42' });
      expect(await api.get(`/v1/mcp-servers/${name}/status`)).toMatchObject({
        protocol_version: '2026-07-28',
      });
    }
  });
});

describe('commands', () => {
  test('npx fetches a server once its registry is granted, and removing it ends every process', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'tenon-package-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const manifest = { name: 'stubborn', version: '1.0.0', type: 'module', bin: { stubborn: 'stubborn.js' } };
    writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest));
    copyFileSync(join(programs, 'stubborn.js'), join(folder, 'stubborn.js'));
    const tarball = await buffer(
      pack({ gzip: true, cwd: folder, prefix: 'package' }, ['package.json', 'stubborn.js']),
    );
    const registry = await listen((request, response) => {
      const versions = { '1.0.0': { ...manifest, dist: { tarball: `${registry}/stubborn.tgz` } } };
      response.end(
        request.url.endsWith('.tgz')
          ? tarball
          : JSON.stringify({ ...manifest, versions, 'dist-tags': { latest: '1.0.0' } }),
      );
    });
    const marker = randomToken();
    const env = { npm_config_registry: registry, npm_config_audit: 'false', npm_config_fetch_retries: '0' };
    const server = { command: 'npx', args: ['stubborn', marker], env };
    const { api, admin, id } = await tenantWith(tenon, { s: { ...server, hosts: ['127.0.0.1:1'] } });
    expect((await call(api, 'mcp__s__whoami')).output).toMatch(
      /not among the sandbox's granted hosts.*List what it needs in hosts/,
    );

    await admin.put('/v1/mcp-servers/s', { ...server, hosts: [new URL(registry).host] });
    expect((await whoami(api)).args).toEqual([marker]);
    expect(processesWith(marker).length).toBeGreaterThanOrEqual(2);
    const folders = () => globSync(join(tenon.home, 'volume/mcp', id, '*'));
    expect(folders()).toHaveLength(1);
    await admin.delete('/v1/mcp-servers/s');
    expect(processesWith(marker)).toEqual([]);
    expect(folders()).toEqual([]);
  });

  test('a server that never answers is ended when it is disabled', async () => {
    const marker = randomToken();
    const mute = { command: 'node', args: [join(programs, 'stubborn.js'), marker, 'mute'] };
    const { admin } = await tenantWith(tenon, { s: mute });
    expect((await admin.get('/v1/mcp-servers/s/status')).state).toBe('connecting');
    await expect.poll(() => processesWith(marker)).toHaveLength(2);
    await admin.put('/v1/mcp-servers/s', { ...mute, enabled: false });
    expect(processesWith(marker)).toEqual([]);
    expect((await admin.get('/v1/mcp-servers/s/status')).state).toBe('disabled');
  });

  test('tenants with the same server share no process and no file, and users do only if it is shared', async () => {
    const [a, b] = [
      await tenantWith(tenon, { s: stubborn('same') }),
      await tenantWith(tenon, { s: stubborn('same') }),
    ];
    await call(a.api, 'mcp__s__note');
    const [ann, bob, other] = [
      await whoami(a.api.as('ann')),
      await whoami(a.api.as('bob')),
      await whoami(b.api.as('ann')),
    ];
    expect(bob).toEqual(ann);
    expect(other.instance).not.toBe(ann.instance);
    expect([ann.notes, other.notes]).toEqual(['x', false]);
  });

  test('${user} gives each user a process and files, which go when the user is erased', async () => {
    const marker = randomToken();
    const { api, admin } = await tenantWith(tenon, {
      s: stubborn(`${marker}-\${user}`, { env: { WHO: '${user}' } }),
    });
    await call(api.as('ann'), 'mcp__s__note');
    expect(await whoami(api.as('ann'))).toMatchObject({ who: 'ann', args: [`${marker}-ann`], notes: 'x' });
    expect(await whoami(api.as('${secret:x}$&'))).toMatchObject({ who: '${secret:x}$&', notes: false });
    expect((await call(api.as('../ann'), 'mcp__s__whoami')).output).toContain('reads as a path');
    expect((await call(api, 'mcp__s__whoami')).output).toContain('Send X-Tenon-User');

    await admin.delete('/v1/users/ann');
    await expect.poll(() => processesWith(`${marker}-ann`)).toEqual([]);
    expect((await whoami(api.as('ann'))).notes).toBe(false);
  });

  test('at a tenant’s cap, its idlest process gives way', async () => {
    const marker = randomToken();
    const { api } = await tenantWith(tenon, { s: stubborn(`${marker}\${user}`) });
    const users = ['a', 'b', 'c', 'd'];
    for (const user of users) await whoami(api.as(user));
    expect(users.map((user) => processesWith(marker + user).length)).toEqual([0, 2, 2, 2]);
  });

  test('a crash ends its call as unknown, shows admins the stderr without the secret, and heals', async () => {
    const { api, admin } = await tenantWith(tenon, {
      s: stubborn('crashing', { env: { API_TOKEN: 'hunter2-hunter2', MODE: 'production' } }),
      typo: { command: 'no-such-program' },
    });
    expect((await admin.get('/v1/mcp-servers/s')).env).toEqual({
      API_TOKEN: '${secret:mcp-servers.s.env.API_TOKEN}',
      MODE: 'production',
    });
    expect(await call(api, 'mcp__s__crash')).toMatchObject({
      status: 'unknown',
      output: expect.stringContaining('Exit code 3'),
    });
    const { last_error } = await admin.get('/v1/mcp-servers/s/status');
    expect(last_error.stderr).toBe('cannot go on with [secret mcp-servers.s.env.API_TOKEN]\n');
    expect((await api.get('/v1/mcp-servers/s/status')).last_error).not.toHaveProperty('stderr');
    expect(await call(api, 'mcp__s__note')).toMatchObject({ status: 'ok' });
    expect(await call(api, 'mcp__typo__x')).toMatchObject({
      status: 'error',
      output: expect.stringContaining('command was not found'),
    });
  });
});

const hasChromium = process.env.PATH.split(delimiter).some((folder) => existsSync(join(folder, 'chromium')));

test('the browser preset gets a screenshot of a page to a vision model, and asks before a script', async ({
  skip,
}) => {
  skip(!hasChromium, 'Debian’s chromium is not installed');
  const page = await listen((_request, response) =>
    response.setHeader('content-type', 'text/html').end('<body style="background:#00f">'),
  );
  let reachedOther = false;
  const other = await listen((_request, response) => response.end(String((reachedOther = true))));
  const { bin } = JSON.parse(readFileSync(join(modules, 'chrome-devtools-mcp/package.json'), 'utf8'));
  const args = [join(modules, 'chrome-devtools-mcp', bin['chrome-devtools-mcp']), '--no-page-id-routing'];
  const answers = [
    {
      calls: [
        { name: 'mcp__web__new_page', input: { url: other } },
        { name: 'mcp__web__new_page', input: { url: page } },
      ],
    },
    { calls: [{ name: 'mcp__web__take_screenshot' }] },
    { calls: [{ name: 'mcp__web__evaluate_script', input: { function: '() => 1' } }] },
  ];
  const script = ({ index }) => answers[index];
  const web = { preset: 'browser', command: 'node', args, hosts: [new URL(page).host] };
  const { api, admin, model } = await tenantWith(tenon, { web }, { script, model: { vision: true } });
  await warm(api, 'web');
  const session = await api.session();
  const run = await api.ask(session, 'look');

  expect((await api.events(session, 'tool.completed')).at(-1).data).toMatchObject({ status: 'ok' });
  const [, screenshot] = /data:image\/\w+;base64,([^"]+)/.exec(JSON.stringify(model.requests.at(-1).body));
  const { dominant } = await sharp(Buffer.from(screenshot, 'base64')).stats();
  expect([dominant.r < 30, dominant.g < 30, dominant.b > 220]).toEqual([true, true, true]);
  expect(reachedOther).toBe(false);
  expect(run).toMatchObject({ status: 'waiting', waiting_for: [{ type: 'approval' }] });
  await admin.delete('/v1/mcp-servers/web');
});
