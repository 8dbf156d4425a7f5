import { Message, SendMessageRequest, StreamResponse, Task } from '@a2a-js/sdk';
import { ClientFactory, DefaultAgentCardResolver, JsonRpcTransportFactory } from '@a2a-js/sdk/client';
import { HttpAgent } from '@ag-ui/client';
import { useSharedTenon } from '@tenon/testing';
import { describe, test } from 'vitest';
import { stage } from './stage.ts';

const tenon = useSharedTenon();

const headersOf = ({ key, user }) => ({ authorization: `Bearer ${key}`, 'x-tenon-user': user });

function agUi(api, initialMessages = []) {
  const url = `${tenon.url}/v1/agents/default/ag-ui`;
  const agent = new HttpAgent({ url, headers: headersOf(api), threadId: 'thread-1', initialMessages });
  const events = [];
  const run = async (parameters?) => {
    await agent.runAgent(parameters, { onEvent: ({ event }) => void events.push(event) });
    return events.at(-1);
  };
  const say = (content, parameters?) => {
    agent.addMessage({ id: crypto.randomUUID(), role: 'user', content });
    return run(parameters);
  };
  const resume = ({ outcome }, payload) =>
    run({ resume: outcome.interrupts.map(({ id }) => ({ interruptId: id, status: 'resolved', payload })) });
  return { agent, events, run, say, resume };
}

describe.concurrent('AG-UI’s client', () => {
  test('streams a run that is interrupted for an approval, and resumes it with an edit', async ({
    expect,
  }) => {
    const { ann, read, session } = await stage(tenon);
    const { agent, say, resume } = agUi(ann);
    const paused = await say('write it');
    const [call] = agent.messages.at(-1).toolCalls;
    expect(call.function).toEqual({ name: 'write_file', arguments: '{"path":"a.txt","content":"new"}' });
    expect(paused.outcome).toMatchObject({ type: 'interrupt', interrupts: [{ toolCallId: call.id }] });

    const ended = await resume(paused, { approved: true, editedArgs: { path: 'a.txt', content: 'edited' } });
    expect(ended).toMatchObject({ outcome: { type: 'success' }, usage: [{ outputTokens: 20 }] });
    expect(agent.messages.filter(({ role }) => role !== 'reasoning')).toMatchObject([
      { role: 'user' },
      { role: 'assistant', content: 'On it.' },
      { role: 'tool', toolCallId: call.id },
      { role: 'assistant', content: ended.result },
    ]);
    expect((await ann.get(`/v1/sessions/${await session()}/runs`)).data).toHaveLength(1);
    expect(await read('a.txt')).toContain('edited');
  });

  test('is given the rest of a run whose approval was decided elsewhere', async ({ expect }) => {
    const { ann } = await stage(tenon);
    const { say, resume } = agUi(ann);
    const paused = await say('write it');
    const { run_id } = await ann.post(`/v1/approvals/${paused.outcome.interrupts[0].metadata.approval_id}`, {
      decision: 'deny',
      reason: 'Not today',
    });
    await ann.settled(run_id);
    expect((await resume(paused, { approved: true })).result).toContain('Not today');
  });

  test('answers two approvals at once, and one of a subagent', async ({ expect }) => {
    const { ann } = await stage(tenon, { features: { delegation: {} } });
    const { say, resume } = agUi(ann);
    const both = await say('both');
    expect(both.outcome.interrupts).toHaveLength(2);
    expect((await resume(both, { approved: true })).outcome.type).toBe('success');
    const child = await say('hand over');
    expect(child.outcome.interrupts).toMatchObject([{ metadata: { name: 'write_file' } }]);
    expect((await resume(child, { approved: true })).outcome.type).toBe('success');
  });

  test('gets text as it is written, and a thread keeps its history and is its user’s alone', async ({
    expect,
  }) => {
    const { ann, api, held, model } = await stage(tenon);
    const earlier = [{ id: 'old', role: 'user', content: 'I am Ann' }];
    const { agent, say } = agUi(ann, earlier);
    const running = say('hold');
    await expect.poll(() => agent.messages.at(-1).content).toBe('First ');
    held.open();
    expect((await running).result).toBe('First second.');
    await say('again');
    expect(model.requests.at(-1).userTexts).toEqual(['I am Ann', 'hold', 'again']);
    await agUi(api.as('bob')).say('mine');
    expect(model.requests.at(-1).userTexts).toEqual(['mine']);
  });

  test('starts one run when it sends a request twice at once', async ({ expect }) => {
    const { ann, model } = await stage(tenon);
    const ended = await Promise.all([1, 2].map(() => agUi(ann).say('once', { runId: 'r1' })));
    expect(ended.map(({ result }) => result)).toEqual(['You said: once', 'You said: once']);
    expect(model.requests).toHaveLength(1);
    expect((await ann.get('/v1/sessions')).data).toHaveLength(1);
  });

  test('is told why a run failed, or a request is refused', async ({ expect }) => {
    const { ann, api } = await stage(tenon);
    const { say } = agUi(ann);
    expect(await say('fail')).toMatchObject({
      type: 'RUN_ERROR',
      message: expect.stringContaining('No such luck'),
    });
    const interruptId = (await say('write it')).outcome.interrupts[0].id;
    const post = async (who, fields) => {
      const body = { threadId: 'thread-1', runId: 'r', messages: [], tools: [], context: [], ...fields };
      return (await who.request('POST', '/v1/agents/default/ag-ui', body)).body.error.message;
    };
    const resume = (payload) => ({ resume: [{ interruptId, status: 'resolved', payload }] });
    expect(await post(ann, {})).toContain('the last must be the user’s');
    expect(await post(ann, { messages: 7 })).toContain('messages');
    expect(await post(ann, resume({ approved: 'yes' }))).toContain('approved');
    expect(await post(api.as('bob'), resume({ approved: true }))).toContain('There is no run');
  });
});

async function a2a(api) {
  const fetchImpl = (url, init) =>
    fetch(url, {
      ...init,
      headers: { ...Object.fromEntries(new Headers(init?.headers)), ...headersOf(api) },
    });
  const client = await new ClientFactory({
    transports: [new JsonRpcTransportFactory({ fetchImpl })],
    cardResolver: new DefaultAgentCardResolver({ fetchImpl }),
  }).createFromUrl(`${tenon.url}/v1/agents/default/`);
  const request = (part, fields, configuration?) =>
    SendMessageRequest.fromJSON({
      message: { messageId: crypto.randomUUID(), role: 'ROLE_USER', parts: [part].flat(), ...fields },
      configuration,
    });
  const collect = async (stream, seen = []) => {
    for await (const update of stream) seen.push(StreamResponse.toJSON(update));
    return seen;
  };
  return {
    client,
    collect,
    stream: (part, fields?) => collect(client.sendMessageStream(request(part, fields))),
    send: async (part, fields?, configuration?) =>
      Task.toJSON(await client.sendMessage(request(part, fields, configuration))),
  };
}

const stateOf = (updates) => updates.at(-1).statusUpdate.status.state;

describe.concurrent('A2A’s client', () => {
  test('streams a task that needs input for an approval, and completes it', async ({ expect }) => {
    const { ann, read } = await stage(tenon);
    const { client, stream } = await a2a(ann);
    const first = await stream({ text: 'write it' });
    const { id: taskId, contextId } = first[0].task;
    expect(first.map(({ artifactUpdate }) => artifactUpdate?.artifact.parts[0].text ?? '').join('')).toBe(
      'On it.',
    );
    expect(stateOf(first)).toBe('TASK_STATE_INPUT_REQUIRED');
    const { parts } = Message.toJSON((await client.getTask({ id: taskId })).status.message);
    expect(parts[1].data.approvals).toMatchObject([{ name: 'write_file' }]);

    await expect(stream({ text: 'Perhaps' }, { taskId })).rejects.toThrow('waits for an approval');
    const second = await stream({ data: { decision: 'allow' } }, { taskId, contextId });
    expect(stateOf(second)).toBe('TASK_STATE_COMPLETED');
    const { artifacts } = Task.toJSON(await client.getTask({ id: taskId }));
    expect(artifacts).toEqual([
      { artifactId: 'answer', name: 'answer', parts: [{ text: expect.stringMatching(/^Done/) }] },
    ]);
    expect(await read('a.txt')).toContain('new');
  });

  test('decides approvals one by one, goes on in a context, and gets the files that are sent', async ({
    expect,
  }) => {
    const { ann } = await stage(tenon);
    const { client, send } = await a2a(ann);
    const { id: taskId, contextId, status } = await send({ text: 'both' });
    await expect(send({ data: { decision: 'allow' } }, { taskId })).rejects.toThrow('name one');
    const approval_id = status.message.parts[1].data.approvals.find(({ input }) => input.path === 'a.txt').id;
    const half = await send({ data: { decision: 'allow', approval_id } }, { taskId });
    expect(half.status.message.parts[1].data.approvals).toHaveLength(1);
    expect((await send({ text: '/deny too much' }, { taskId })).artifacts[0].parts[0].text).toContain(
      'too much',
    );

    const [{ url, filename }] = (await send({ text: 'send it' }, { contextId })).artifacts[1].parts;
    expect([filename, await (await fetch(url, { headers: headersOf(ann) })).text()]).toEqual([
      'a.txt',
      'new',
    ]);
    const page = await client.listTasks({ contextId, pageSize: 1, pageToken: '1', status: 0, tenant: '' });
    expect(page).toMatchObject({ totalSize: 2, tasks: [{ id: taskId }] });
  });

  test('that repeats a decision follows the task, and allows no later call', async ({ expect }) => {
    const { send } = await a2a((await stage(tenon)).ann);
    const { id: taskId } = await send({ text: 'twice' });
    const allow = async (messageId) =>
      (await send({ data: { decision: 'allow' } }, { taskId, messageId })).status;
    for (const status of [await allow('d1'), await allow('d1')])
      expect(status.message?.parts[1].data.approvals).toMatchObject([{ input: { path: '1.txt' } }]);
    for (const status of [await allow('d2'), await allow('d2')])
      expect(status.state).toBe('TASK_STATE_COMPLETED');
  });

  test('subscribes to a running task and cancels it, which nobody else can', async ({ expect }) => {
    const { ann, api } = await stage(tenon);
    const { client, send, collect } = await a2a(ann);
    const { id } = await send({ text: 'hold' }, {}, { returnImmediately: true });
    const seen = [];
    const following = collect(client.resubscribeTask({ id }), seen);
    await expect.poll(() => JSON.stringify(seen)).toContain('First ');
    await expect((await a2a(api.as('bob'))).client.cancelTask({ id })).rejects.toMatchObject({
      name: expect.stringContaining('TaskNotFound'),
    });
    expect(Task.toJSON(await client.cancelTask({ id })).status.state).toBe('TASK_STATE_CANCELED');
    expect(stateOf(await following)).toBe('TASK_STATE_CANCELED');
  });

  test('gets the same task for a message that it repeats, and the cause of a failure', async ({ expect }) => {
    const { ann, model } = await stage(tenon);
    const { send } = await a2a(ann);
    const once = () => send({ text: 'once' }, { messageId: 'm1' });
    expect((await once()).id).toBe((await once()).id);
    expect(model.requests).toHaveLength(1);
    expect(JSON.stringify((await send({ text: 'fail' })).status)).toMatch(/TASK_STATE_FAILED.*No such luck/);
    await expect(send({ url: `${tenon.url}/a.pdf` })).rejects.toThrow('not by URL');
    await expect(send([])).rejects.toThrow('empty');
  });

  test('of version 0.3 is served too, and one of an unknown version is refused', async ({ expect }) => {
    const { ann } = await stage(tenon);
    const { url, protocolVersion } = await ann.get('/v1/agents/default/.well-known/agent-card.json');
    expect([url, protocolVersion]).toEqual([`${tenon.url}/v1/agents/default/a2a`, '0.3.0']);
    const message = { kind: 'message', messageId: 'm', role: 'user', parts: [{ kind: 'text', text: 'hi' }] };
    const call = (headers) =>
      ann.post(
        '/v1/agents/default/a2a',
        { jsonrpc: '2.0', id: 1, method: 'message/send', params: { message } },
        headers,
      );
    expect((await call({})).result).toMatchObject({
      status: { state: 'completed' },
      artifacts: [{ parts: [{ kind: 'text', text: 'You said: hi' }] }],
    });
    expect((await call({ 'a2a-version': '9.0' })).error.code).toBe(-32_009);
  });
});
