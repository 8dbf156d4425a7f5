import { once } from 'node:events';
import { Launched, useSharedTenon } from '@tenon/testing';
import { describe, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { frameOf, openSocket, stage } from './stage.ts';

const tenon = useSharedTenon();

async function web(expect, hello, path = '/ws/web') {
  const client = await openSocket(tenon, path, hello);
  const ack = await frameOf(expect, client, { type: 'hello_ack' });
  const until = (type, request_id) => frameOf(expect, client, { type, request_id });
  const say = (id, text, fields = {}, ending = 'reply_final') => {
    client.send({ type: 'message', message_id: id, text, ...fields });
    return until(ending, id);
  };
  return { client, ack, until, say };
}

describe.concurrent('a Pomeloclaw client', () => {
  test('is streamed a reply, approves by text, and downloads a file by its link', async ({ expect }) => {
    const { api, read } = await stage(tenon);
    const { client, ack, say } = await web(expect, { token: api.key, user_id: 'ann' });
    expect(client.events[0].type).toBe('hello_required');
    expect(ack).toMatchObject({ user_id: 'ann', api_path: '/api/web/sessions' });
    expect(await say('m1', 'write it')).toMatchObject({
      session_id: ack.session_id,
      finishReason: 'approval_required',
      text: expect.stringContaining('/approve #'),
    });
    expect(client.events.slice(2, 5).map(({ type }) => type)).toEqual([
      'dispatch_ack',
      'reply_start',
      'reply_delta',
    ]);
    expect(await say('m2', '/approve')).toMatchObject({
      finishReason: 'completed',
      process: { blocks: [{ phase: 'start', toolName: 'write_file' }, { phase: 'end' }] },
      token_usage: { outputTokens: 20, contextWindow: 100_000 },
    });
    const [file] = (await say('m3', 'send it')).attachments;
    expect(client.ofType('reply_final')).toHaveLength(3);
    expect(await (await fetch(tenon.url + file.url)).text()).toBe('new');
    expect((await fetch(`${tenon.url}/web/attachments/${file.id}/a.txt`)).status).toBe(404);
    expect(await read('a.txt')).toContain('new');
  });

  test('gets the rest of a run that is approved elsewhere', async ({ expect }) => {
    const { api, ann } = await stage(tenon);
    const { client, say } = await web(expect, { token: api.key, user_id: 'ann' });
    await say('m1', 'write it');
    await ann.post(`/v1/approvals/${(await ann.get('/v1/approvals')).data[0].id}`, { decision: 'allow' });
    expect(await frameOf(expect, client, { finishReason: 'completed' })).toMatchObject({
      sourceMessageId: 'm1',
    });
  });

  test('that reconnects and repeats a message gets its reply, and no second run', async ({ expect }) => {
    const { api, held, model } = await stage(tenon);
    const hello = { token: api.key, user_id: 'ann', session_id: 'wsn_old' };
    const first = await web(expect, hello);
    await first.say('m1', 'hold', {}, 'reply_delta');
    first.client.close();
    const { say, until } = await web(expect, hello);
    const replying = say('m1', 'hold');
    expect((await until('dispatch_ack', 'm1')).status).toBe('duplicate');
    held.open();
    expect((await replying).text).toBe('First second.');
    expect(model.requests).toHaveLength(1);

    await say('m2', 'write it');
    await say('m3', '/deny');
    await say('m4', 'write it');
    expect((await say('again', '/approve', { idempotency_key: 'm3' }, 'dispatch_ack')).status).toBe(
      'duplicate',
    );
  });

  test('can send a command again that failed, but not one that worked', async ({ expect }) => {
    const { api, held } = await stage(tenon);
    const { say, until } = await web(expect, { token: api.key, user_id: 'ann' });
    const compact = async (id) =>
      (await say(id, '/compact', { idempotency_key: 'c' }, 'dispatch_ack')).status;
    await say('m1', 'hold', {}, 'reply_delta');
    expect(await compact('c1')).toBe('error');
    held.open();
    await until('reply_final', 'm1');
    expect([await compact('c2'), await compact('c3')]).toEqual(['processed', 'duplicate']);
  });

  test('cancels a reply, and starts afresh with /new', async ({ expect }) => {
    const { api, model } = await stage(tenon);
    const { client, say, until } = await web(expect, { token: api.key, user_id: 'ann' });
    await say('m1', 'hold', {}, 'reply_delta');
    client.send({ type: 'cancel', request_id: 'other' });
    client.send({ type: 'cancel' });
    expect((await until('reply_cancelled', 'm1')).text).toBe('First ');
    await expect
      .poll(() => client.ofType('cancel_ack').map(({ status }) => status))
      .toEqual(['not_found', 'accepted']);
    await say('m2', '/new');
    await say('m3', 'hello');
    expect(model.requests.at(-1).userTexts).toEqual(['hello']);
  });

  test('opens a session and uploads files, which no other user can name', async ({ expect }) => {
    const { api, model } = await stage(tenon);
    const open = (body) => api.post('/api/web/sessions', { user_id: 'ann', ...body });
    const { session_id, reused } = await open({ session_title: '工单' });
    expect([reused, await open({ session_id })]).toMatchObject([
      false,
      { reused: true, session_title: '工单' },
    ]);
    expect((await open({ session_id, user_id: 'bob' })).reused).toBe(false);

    const body = new FormData();
    body.append('user_id', 'ann');
    body.append('files', new File(['# Steps'], 'runbook.md'));
    const headers = { authorization: `Bearer ${api.key}` };
    const form = await (
      await fetch(`${tenon.url}/api/web/uploads`, { method: 'POST', headers, body })
    ).json();
    const file = { name: 'notes.txt', mime_type: 'text/plain; charset=utf-8', content_base64: btoa('notes') };
    const json = await api.post('/api/web/uploads', { user_id: 'ann', files: [file] });
    const tooMany = await api.request('POST', '/api/web/uploads', {
      files: Array.from({ length: 6 }, () => file),
    });
    expect(tooMany.body).toMatchObject({ ok: false, error: { code: 'invalid_request' } });

    const attachments = [...form.uploads, ...json.uploads];
    const { say } = await web(expect, { token: api.key, user_id: 'ann', session_id });
    await say('m1', '', { attachments });
    expect(JSON.stringify(model.requests[0].body.messages)).toMatch(/runbook\.md.*notes\.txt/);
    expect((await say('m2', '', { attachments, user_id: 'bob' }, 'reply_error')).message).toContain(
      'no file',
    );
  });

  test('is the user that it declares only under a service key', async ({ expect }) => {
    const { admin } = await stage(tenon);
    const member = await admin.post('/v1/keys', { role: 'member', user: 'mel' });
    const { client, ack, say } = await web(expect, { token: member.key, user_id: 'ann' });
    await say('m1', 'hello', { user_id: 'ann' });
    expect(ack.user_id).toBe('mel');
    expect((await admin.as('ann').get('/v1/sessions')).data).toEqual([]);
    const closeCode = async (hello) => (await openSocket(tenon, '/ws/web', hello)).closed;
    const hellos = [{ token: admin.key, user_id: 'ann' }, { token: 'wrong' }, {}];
    expect(await Promise.all(hellos.map(closeCode))).toEqual([4403, 4403, 4401]);
    await admin.delete(`/v1/keys/${member.id}`);
    expect(await client.closed).toBe(4401);
  });

  test('on iOS gets whole replies, errors by name, and the deliveries that are meant for it', async ({
    expect,
  }) => {
    const { api, admin } = await stage(tenon);
    const hello = { userId: 'ann', conversationId: 'ios-default' };
    const { client } = await web(expect, { token: api.key, ...hello }, '/ws/ios');
    const { key } = await admin.post('/v1/keys', { role: 'member', user: 'eve' });
    const eve = await web(expect, { token: key, ...hello }, '/ws/ios');
    client.socket.send('{');
    for (const type of ['dance', 'message', 'ping']) client.send({ type });
    client.send({ type: 'message', messageId: 'i1', text: 'hello' });
    expect(await frameOf(expect, client, { type: 'reply' })).toMatchObject({
      messageId: 'i1',
      conversationId: 'ios-default',
      text: 'You said: hello',
    });
    expect(client.events.slice(2).map(({ type, code }) => code ?? type)).toEqual(
      'bad_json unsupported_type empty_text pong dispatch_ack reply'.split(' '),
    );
    await admin.put('/v1/schedules/news', {
      every: '365d',
      input: 'news',
      deliver: 'conversation:ios-default',
    });
    await admin.post('/v1/schedules/news/run');
    await frameOf(expect, client, { type: 'proactive', target: 'conversation:ios-default' });
    eve.client.send({ type: 'ping' });
    await frameOf(expect, eve.client, { type: 'pong' });
    expect(eve.client.ofType('proactive')).toEqual([]);
  });
});

const cli = ({ key }, ...args) =>
  Launched.tenon(args, { TENON_URL: tenon.url, TENON_KEY: key, TENON_HOME: tenon.home });

const framesOf = ({ stdout }) =>
  stdout
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

async function listen() {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  await once(server, 'listening');
  const events = [];
  const connected = new Promise((resolve) => {
    server.once('connection', (socket) => {
      socket.on('message', (line: Buffer) => events.push(JSON.parse(line.toString())));
      server.close();
      resolve(socket);
    });
  });
  return { url: `ws://127.0.0.1:${server.address().port}/ws/1`, events, connected };
}

const user = (content) => ({ type: 'user', message: { role: 'user', content } });
const answer = (request_id, response) => ({
  type: 'control_response',
  response: { subtype: 'success', request_id, response },
});

describe.concurrent('stream-json', () => {
  test('prints one turn, denies what nobody can approve, and copies telemetry to a tap', async ({
    expect,
  }) => {
    const { api } = await stage(tenon);
    const tap = await listen();
    const run = cli(api, 'run', '--output-format', 'stream-json', '--telemetry-url', tap.url, 'write it');
    expect([await run.exited, run.stderr]).toEqual([0, '']);
    expect(framesOf(run)).toMatchObject([
      { type: 'system', subtype: 'init', model: 'main:big', tools: expect.arrayContaining(['write_file']) },
      {
        type: 'assistant',
        message: { content: [{ type: 'thinking' }, { text: 'On it.' }, { type: 'tool_use' }] },
      },
      { type: 'user', message: { content: [{ type: 'tool_result', is_error: true }] } },
      { type: 'assistant' },
      { type: 'result', subtype: 'success', num_turns: 2, permission_denials: [{ tool_name: 'write_file' }] },
    ]);
    await expect
      .poll(() => tap.events.map(({ source, status }) => `${source} ${status ?? 'starts'}`))
      .toEqual(['run starts', 'tool starts', 'tool denied', 'run completed']);
  });

  test('answers the lines of stdin in turn, past a bad one and without its observer', async ({ expect }) => {
    const { api } = await stage(tenon);
    const tap = await listen();
    void tap.connected.then((socket) => socket.terminate());
    const formats = ['--input-format', 'stream-json', '--output-format', 'stream-json'];
    const run = cli(api, 'run', ...formats, '--permission-mode', 'acceptEdits', '--telemetry-url', tap.url);
    const lines = [user('write it'), 'nonsense', user(' '), user([{ type: 'text', text: 'fail' }])];
    run.process.stdin.end(`\uFEFF${lines.map((line) => JSON.stringify(line)).join('\r\n')}`);
    expect(await run.exited).toBe(0);
    expect(framesOf(run).filter(({ subtype }) => subtype === 'error')).toHaveLength(1);
    expect(framesOf(run).filter(({ type }) => type === 'result')).toMatchObject([
      { is_error: false, permission_denials: [] },
      { is_error: true, errors: [expect.stringContaining('empty')] },
      { subtype: 'error_during_execution', errors: [expect.stringContaining('No such luck')] },
    ]);
  });

  test('takes a message with a line separator in it as one line', async ({ expect }) => {
    const { api } = await tenon.tenant();
    const run = cli(api, 'run', '--input-format', 'stream-json', '--output-format', 'stream-json');
    run.process.stdin.end(`${JSON.stringify(user('one\u2028two'))}\n`);
    expect(await run.exited).toBe(0);
    expect(framesOf(run).at(-1)).toMatchObject({ type: 'result', result: 'You said: one\u2028two' });
  });

  test('is driven over a WebSocket: permissions, modes, interrupt, commands and workflows', async ({
    expect,
  }) => {
    const { api, admin, ann, read } = await stage(tenon);
    await admin.put('/v1/workflows/ship', {
      inputs: { what: {} },
      steps: [
        { name: 'check', approval: 'Ship it?' },
        { name: 'tell', prompt: 'shipped {{ input.what }}' },
      ],
    });
    const host = await listen();
    const run = cli(api, '--user', 'ann', '--sdk-url', host.url, '--sdk-telemetry');
    const socket = await host.connected;
    const take = async (type) => {
      const frame = await frameOf(expect, host, { type });
      return host.events.splice(host.events.indexOf(frame), 1)[0];
    };
    const exchange = (frame, type) => {
      socket.send(`${JSON.stringify(frame)}\n`);
      return take(type);
    };
    const control = async (request) =>
      (await exchange({ type: 'control_request', request_id: 'c', request }, 'control_response')).response;
    expect(await take('system')).toMatchObject({ workflows: ['ship'], permissionMode: 'default' });

    const { request_id, request } = await exchange(user('write it'), 'control_request');
    expect(request).toMatchObject({ subtype: 'can_use_tool', tool_name: 'write_file' });
    const updatedInput = { ...request.input, content: 'edited' };
    const { result } = await exchange(answer(request_id, { behavior: 'allow', updatedInput }), 'result');
    expect(await read('a.txt')).toContain('edited');
    expect(host.events.map(({ event }) => event?.delta?.text ?? '').join('')).toBe(`On it.${result}`);

    const withdrawn = await exchange(user('write it'), 'control_request');
    expect((await control({ subtype: 'interrupt' })).subtype).toBe('success');
    expect((await take('control_cancel_request')).request_id).toBe(withdrawn.request_id);
    expect((await take('result')).errors).toEqual(['Interrupted.']);

    expect((await control({ subtype: 'set_permission_mode', mode: 'bypassPermissions' })).subtype).toBe(
      'error',
    );
    await control({ subtype: 'set_permission_mode', mode: 'plan' });
    expect((await exchange(user('write it'), 'result')).result).toContain('Plan mode');

    expect((await exchange({ type: 'command', command: '/status' }, 'command_result')).text).toContain(
      'main:big',
    );
    expect((await exchange({ type: 'command', command: 'nope' }, 'command_result')).is_error).toBe(true);
    const step = await exchange({ type: 'workflow', name: 'ship', input: { what: 'v2' } }, 'control_request');
    expect(
      (await exchange(answer(step.request_id, { behavior: 'allow' }), 'workflow_result')).output,
    ).toMatch(/shipped .*v2/);
    expect(new Set(host.events.flatMap(({ source }) => source ?? []))).toEqual(
      new Set(['run', 'tool', 'command', 'workflow']),
    );

    host.events.length = 0;
    const { session_id } = await exchange(user('hold'), 'stream_event');
    socket.close();
    expect(await run.exited).toBe(0);
    expect((await ann.get(`/v1/sessions/${session_id}/runs`)).data[0].status).toBe('cancelled');
  });
});
