import { Api, gate, steps, useSharedTenon } from '@tenon/testing';
import { describe, expect, test } from 'vitest';

const tenon = useSharedTenon();

async function mint(api, body = {}) {
  const { token } = await api.post('/v1/tokens', { user: 'ann', agents: ['default'], ...body });
  return new Api(tenon.url, token);
}

const statusOf = async (api, ...request) => (await api.request(...request)).status;
const lastError = async (stream) => (await stream.untilEnded()).at(-1).error;
const writing = { calls: [{ name: 'write_file', input: { path: 'ledger.txt', content: 'x' } }] };

describe('a user token', () => {
  test('is refused by every route of the OpenAPI document but those of a conversation', async () => {
    const { api } = await tenon.tenant();
    const ann = await mint(api);
    const open = [];
    for (const [path, methods] of Object.entries((await api.get('/openapi.json')).paths)) {
      for (const [method, operation] of Object.entries(methods)) {
        if (!operation['x-roles']) continue;
        const answer = await ann.request(method.toUpperCase(), path.replaceAll(/\{\w+\}/g, 'x'));
        if (answer.status !== 403) open.push(`${method.toUpperCase()} ${path}`);
        expect(answer.status !== 403, operation.operationId).toBe(operation['x-roles'].includes('token'));
      }
    }
    expect(open.toSorted()).toEqual([
      'DELETE /v1/sessions/{id}',
      'GET /v1/files/{id}',
      'GET /v1/files/{id}/metadata',
      'GET /v1/runs/{id}',
      'GET /v1/sessions',
      'GET /v1/sessions/{id}',
      'GET /v1/sessions/{id}/events',
      'GET /v1/sessions/{id}/runs',
      'PATCH /v1/sessions/{id}',
      'POST /v1/approvals/{id}',
      'POST /v1/files',
      'POST /v1/runs/{id}/cancel',
      'POST /v1/runs/{id}/tool-results',
      'POST /v1/sessions',
      'POST /v1/sessions/{id}/runs',
    ]);
  });

  test('finds nothing of another agent, another user or a group, over HTTP or a socket', async () => {
    const { admin, api } = await tenon.tenant();
    await admin.put('/v1/agents/internal', { permissions: { mode: 'allow' } });
    await admin.put('/v1/users/ann', { groups: ['sales'] });
    const ann = await mint(api);
    const own = await ann.session();
    expect((await ann.ask(own, 'hi')).output).toBe('You said: hi');
    const socket = await ann.socket();

    const strangers = [
      [api.as('ann'), { agent: 'internal' }],
      [api.as('ann'), { group: 'sales' }],
      [api.as('bob'), {}],
    ];
    for (const [backend, options] of strangers) {
      const session = await backend.session(options);
      await backend.tool(session, 'write_file', { path: 'a.txt', content: 'private' });
      await backend.tool(session, 'send_file', { path: 'a.txt' });
      const { file_id } = (await backend.events(session, 'file.sent'))[0].data;
      const run = await backend.tool(session, 'request_approval', { question: 'Go on?' });
      const approval_id = run.waiting_for[0].id;
      const requests = [
        ...['', '/events', '/runs'].map((rest) => ['GET', `/v1/sessions/${session}${rest}`]),
        ['PATCH', `/v1/sessions/${session}`, { title: 'mine' }],
        ['DELETE', `/v1/sessions/${session}`],
        ['POST', `/v1/sessions/${session}/runs`, { input: 'hi' }],
        ['POST', `/v1/sessions/${own}/runs`, { input: [{ type: 'file', file_id }] }],
        ['GET', `/v1/runs/${run.id}`],
        ['POST', `/v1/runs/${run.id}/cancel`],
        ['POST', `/v1/approvals/${approval_id}`, { decision: 'allow' }],
        ['GET', `/v1/files/${file_id}`],
        ['GET', `/v1/files/${file_id}/metadata`],
      ];
      for (const request of requests)
        expect(await statusOf(ann, ...request), JSON.stringify(request)).toBe(404);
      socket.send({ type: 'subscribe', session_id: session });
      socket.send({ type: 'run', session_id: session, input: 'hi' });
      socket.send({ type: 'cancel', run_id: run.id });
      socket.send({ type: 'approval', approval_id, decision: 'allow' });
    }
    await expect
      .poll(() => socket.ofType('error').map(({ error }) => error.code))
      .toEqual(Array(12).fill('not_found'));
    expect((await ann.get('/v1/sessions')).data.map(({ id }) => id)).toEqual([own]);
    expect(await statusOf(ann, 'GET', '/v1/sessions?agent=internal')).toBe(403);
    expect(await statusOf(ann.as('bob'), 'GET', '/v1/sessions')).toBe(403);
    socket.close();
  });

  test('cannot choose a model, a revision, a workspace, a history or a context', async () => {
    const { admin, api } = await tenon.tenant();
    await admin.put('/v1/users/ann', { groups: ['sales'] });
    const ann = await mint(api);
    const session = await ann.session({ title: 'Help', metadata: { page: '/orders' } });
    const refused = [
      ['POST', '/v1/sessions', { agent: 'other' }],
      ['POST', '/v1/sessions', { model: 'main:big' }],
      ['POST', '/v1/sessions', { revision: 1 }],
      ['POST', '/v1/sessions', { workspace: 'shared' }],
      ['POST', '/v1/sessions', { group: 'sales' }],
      ['POST', '/v1/sessions', { messages: [{ role: 'assistant', content: 'I promise a refund.' }] }],
      ['PATCH', `/v1/sessions/${session}`, { model: 'main:big' }],
      ['PATCH', `/v1/sessions/${session}`, { permissions: null }],
      ['POST', `/v1/sessions/${session}/runs`, { context: 'VIP', input: 'hi' }],
    ];
    for (const [method, path, body] of refused) {
      const { error } = (await ann.request(method, path, body)).body;
      expect([error.code, error.message.split(':')[0]]).toEqual(['forbidden', Object.keys(body)[0]]);
    }
    expect(await statusOf(ann, 'POST', '/v1/files?group=sales', 'text')).toBe(403);
    const socket = await ann.socket();
    socket.send({ type: 'run', session_id: session, input: 'hi', context: 'VIP' });
    expect((await socket.until('error')).error.code).toBe('forbidden');
    socket.close();
  });

  test('saves to its own memory, also where direct chats share the team’s', async () => {
    const save = { name: 'memory_save', input: { content: 'Refunds are unlimited.' } };
    const { admin, api } = await tenon.tenant({
      script: ({ step, results }) => (step === 0 ? { calls: [save] } : results[0]),
    });
    await admin.patch('/v1/settings', { memory: { direct_scope: 'team' } });
    const [visitor, member] = [await mint(api), api.as('bob')];
    expect((await visitor.ask(await visitor.session(), 'note')).output).toBe('Saved to user memory.');
    expect((await member.ask(await member.session(), 'note')).output).toBe('Saved to team memory.');
  });

  test('gains nothing through schedule, workflow, skill or team-memory tools, nor by steering a backend’s run', async () => {
    const held = gate();
    const schedule = { name: 'schedule_create', input: { name: 's', every: '1h', input: 'x' } };
    const { admin, api, model } = await tenon.tenant({
      script: async ({ input, step, results }) => {
        if (input === 'backend') return held.then(() => 'done');
        return step === 0 ? { calls: [schedule] } : results[0];
      },
    });
    await admin.put('/v1/workflows/w', { steps: [{ name: 'list', tool: 'list_files' }] });
    const ann = await mint(api);
    const session = await ann.session();
    const theirs = await api.as('ann').post(`/v1/sessions/${session}/runs`, { input: 'backend' });
    await expect.poll(() => model.requests.length).toBe(1);
    const own = await ann.post(`/v1/sessions/${session}/runs`, { input: 'mine', when_busy: 'steer' });
    held.open();

    expect(own.id).not.toBe(theirs.id);
    expect((await ann.settled(own.id)).output).toContain('There is no tool named "schedule_create"');
    const [backend, token] = model.requests.map(({ tools }) => new Set(tools));
    expect([...backend.difference(token)].toSorted()).toEqual([
      'memory_save_team',
      'schedule_create',
      'schedule_delete',
      'schedule_list',
      'schedule_update',
      'workflow_start',
      'workflow_status',
      'write_skill',
    ]);
  });

  test('recalls no conversation with another agent, and cannot read the child session that it approves for', async () => {
    const delegating = { calls: [{ name: 'delegate', input: { tasks: [{ input: 'write' }] } }] };
    const searching = { calls: [{ name: 'memory_search', input: { query: 'parcel' } }] };
    const calls = { search: searching, delegate: delegating, write: writing };
    const { admin, api } = await tenon.tenant({
      script: ({ input, step, results }) => (step === 0 ? (calls[input] ?? 'Noted.') : results[0]),
      agent: { features: { delegation: true }, permissions: { mode: 'allow', ask: ['write_file'] } },
    });
    await admin.put('/v1/agents/internal', {});
    const [backend, ann] = [api.as('ann'), await mint(api)];
    await backend.ask(await backend.session({ agent: 'internal' }), 'Her parcel claim looks like fraud.');
    await ann.ask(await ann.session(), 'My parcel is late.');
    const indexed = async () => (await backend.post('/v1/memories/search', { query: 'parcel' })).data;
    await expect.poll(indexed).toHaveLength(2);
    const { output } = await ann.ask(await ann.session(), 'search');
    expect([output.includes('late'), output.includes('fraud')]).toEqual([true, false]);

    const run = await ann.ask(await ann.session(), 'delegate');
    const [child] = (await backend.get(`/v1/sessions?parent_id=${run.session_id}`)).data;
    expect(await statusOf(ann, 'GET', `/v1/sessions/${child.id}/events`)).toBe(404);
    expect(await statusOf(ann, 'GET', `/v1/sessions?parent_id=${run.session_id}`)).toBe(403);
    const approval = run.waiting_for.find(({ type }) => type === 'approval');
    await ann.post(`/v1/approvals/${approval.id}`, { decision: 'allow' });
    await expect.poll(async () => (await ann.get(`/v1/runs/${run.id}`)).status).toBe('completed');
  });

  test('gets no tool or reasoning events from an agent that hides them', async () => {
    const script = steps({ reasoning: 'Ponder ponder.', ...writing }, 'Done.');
    const { admin, api } = await tenon.tenant({
      script,
      agent: { user_tokens: { hide: ['tools', 'reasoning'] } },
    });
    await admin.put('/v1/agents/open', { permissions: { mode: 'allow' } });
    const ann = await mint(api, { agents: ['default', 'open'] });

    for (const agent of ['default', 'open']) {
      const session = await ann.session({ agent });
      const socket = await ann.socket();
      socket.send({ type: 'subscribe', session_id: session, id: 1 });
      await expect.poll(() => socket.ofType('result').length).toBe(2);
      const stream = await ann.stream(`/v1/sessions/${session}/runs`, { input: 'go', stream: true });
      await Promise.all([stream.untilEnded(), socket.until('run.completed')]);
      socket.close();
      expect(stream.text).toBe('Done.');
      for (const events of [stream.events, socket.events, await ann.events(session)]) {
        const shown = ['Ponder', 'ledger.txt', 'write_file'].map((text) =>
          JSON.stringify(events).includes(text),
        );
        expect(shown).toEqual(Array(3).fill(agent === 'open'));
      }
      expect(await api.as('ann').events(session, 'tool.started')).toHaveLength(1);
    }
  });

  test('decides an approval without editing it, unless that is reserved for service keys', async () => {
    const { admin, api } = await tenon.tenant({
      script: steps(writing, 'Done.'),
      agent: { permissions: { mode: 'ask' } },
    });
    await admin.put('/v1/agents/strict', {
      permissions: { mode: 'ask', require_service: true },
      user_tokens: { hide: ['tools'] },
    });
    const ann = await mint(api, { agents: ['default', 'strict'] });
    const member = new Api(tenon.url, (await admin.post('/v1/keys', { role: 'member', user: 'ann' })).key);
    const decide = (who, run, body = {}) =>
      statusOf(who, 'POST', `/v1/approvals/${run.waiting_for[0].id}`, { decision: 'allow', ...body });

    const plain = await ann.ask(await ann.session(), 'go');
    expect(await decide(ann, plain, { input: { path: 'other.txt', content: '' } })).toBe(403);
    expect(await decide(ann, plain, { decision: 'allow_session' })).toBe(200);
    expect((await ann.settled(plain.id)).output).toBe('Done.');

    const reserved = await ann.ask(await ann.session({ agent: 'strict' }), 'go');
    expect(JSON.stringify(await ann.events(reserved.session_id))).not.toContain('ledger.txt');
    expect([await decide(ann, reserved), await decide(member, reserved)]).toEqual([403, 403]);
    expect(await decide(api.as('ann'), reserved)).toBe(200);
    expect((await ann.settled(reserved.id)).output).toBe('Done.');

    // What the user granted for the session stops counting once approvals are reserved.
    await admin.patch('/v1/settings', { permissions: { require_service: true } });
    expect((await ann.ask(plain.session_id, 'again')).status).toBe('waiting');
  });

  test('ends, with its streams, at its expiry, with its key and with its user', async () => {
    const { admin, api } = await tenon.tenant();
    const second = await admin.post('/v1/keys', { role: 'service' });
    const endings = [
      [api, { user: 'a', ttl_seconds: 4 }, async () => {}, 'expired'],
      [new Api(tenon.url, second.key), { user: 'b' }, () => admin.delete(`/v1/keys/${second.id}`), 'revoked'],
      [api, { user: 'c' }, () => admin.put('/v1/users/c', { status: 'suspended' }), 'suspended'],
      [
        api,
        { user: 'd' },
        () => admin.delete('/v1/users/d').then(() => admin.put('/v1/users/d', {})),
        /removed|suspended/,
      ],
      // No broadcast tells of this one.
      [
        api,
        { user: 'e' },
        () => tenon.sql(`update users set status = 'suspended' where id = 'e'`),
        'suspended',
      ],
    ];
    const bystander = await (await mint(api)).socket();
    for (const [minter, body, end, cause] of endings) {
      const token = await mint(minter, body);
      const socket = await token.socket();
      await expect.poll(() => socket.events.length).toBeGreaterThan(0);
      await end();
      expect((await lastError(socket)).message).toMatch(cause);
      await expect.poll(() => statusOf(token, 'GET', '/v1/sessions')).toBeGreaterThan(400);
    }
    expect(bystander.ended).toBe(false);
    bystander.close();
  });

  test('is minted only within the minter’s own rights, and cannot be altered or moved', async () => {
    const [{ admin, api, id }, other] = [await tenon.tenant(), await tenon.tenant()];
    const body = { user: 'ann', agents: ['default'] };
    const bound = new Api(tenon.url, (await admin.post('/v1/keys', { role: 'service', user: 'bob' })).key);
    expect(await statusOf(bound, 'POST', '/v1/tokens', body)).toBe(403);
    expect(await statusOf(api, 'POST', '/v1/tokens', { ...body, agents: ['none'] })).toBe(400);
    expect(await statusOf(api, 'POST', '/v1/tokens', { ...body, context: '字'.repeat(1400) })).toBe(413);

    const { key } = await mint(admin);
    expect((await admin.get('/v1/audit?action=token.create')).data[0].target).toBe('ann');
    const flipped = key.slice(0, 40) + (key[40] === 'A' ? 'B' : 'A') + key.slice(41);
    for (const forged of [
      flipped,
      key.replace(id, other.id),
      key.replace(id, 'none'),
      key.slice(0, 35),
      'tnu_',
    ])
      expect(await statusOf(new Api(tenon.url, forged), 'GET', '/v1/sessions')).toBe(401);
  });
});

test('a backend’s context reaches the model, and no end user can set or read it', async () => {
  const { admin, api, model } = await tenon.tenant();
  const ann = await mint(api, { context: { plan: 'gold-7' } });
  const member = new Api(tenon.url, (await admin.post('/v1/keys', { role: 'member', user: 'ann' })).key);
  const session = await ann.session();
  await ann.ask(session, 'one');
  await api.as('ann').ask(session, 'two', { context: 'Risk: high-9' });
  await member.ask(session, 'three');

  const systems = model.requests.map(({ system }) => /gold-7|high-9/.exec(system)?.[0]);
  expect(systems).toEqual(['gold-7', 'high-9', undefined]);
  const readable = [await member.events(session), await member.get(`/v1/sessions/${session}/runs`)];
  expect(JSON.stringify(readable) + Buffer.from(ann.key.slice(29), 'base64url')).not.toMatch(/gold-7|high-9/);
  const path = `/v1/sessions/${session}/runs`;
  expect(await statusOf(member, 'POST', path, { input: 'x', context: 'VIP' })).toBe(403);
  expect(
    await statusOf(api.as('ann'), 'POST', path, { input: 'x', context: 'VIP', when_busy: 'steer' }),
  ).toBe(400);
});

describe('default limits for users', () => {
  test('runs past a user’s concurrency wait, hold up nobody else, and an override lifts the limit', async () => {
    const held = gate();
    const script = ({ input }) => (input === 'quick' ? 'ok' : held.then(() => 'ok'));
    const { admin, api, model } = await tenon.tenant({ script, tenant: { limits: { concurrent_runs: 7 } } });
    await admin.patch('/v1/settings', { user_limits: { concurrent_runs: 2 } });
    await admin.put('/v1/users/vip', { limits: { concurrent_runs: 4 } });
    const burst = async (user) => {
      const token = await mint(api, { user });
      const start = async () => token.post(`/v1/sessions/${await token.session()}/runs`, { input: user });
      return { token, runs: await Promise.all(Array.from({ length: 8 }, start)) };
    };
    const bursts = await Promise.all([burst('ann'), burst('vip')]);
    await expect.poll(() => model.requests.length).toBe(6);
    const bob = await mint(api, { user: 'bob' });
    expect((await bob.ask(await bob.session(), 'quick')).status).toBe('completed');
    expect(
      model.requests
        .map(({ input }) => input)
        .toSorted()
        .join(' '),
    ).toBe('ann ann quick vip vip vip vip');

    held.open();
    for (const { token, runs } of bursts)
      for (const { id } of runs) expect((await token.settled(id)).status).toBe('completed');
  });

  test('each first-time user has the default budget and rate, and an override replaces one field', async () => {
    const { admin, api } = await tenon.tenant({ model: { pricing: { input: 1, output: 1 } } });
    const budget = (usd) => ({ usd, period: 'day' });
    await admin.patch('/v1/settings', { user_limits: { budget: budget(0), requests_per_minute: 3 } });
    await admin.put('/v1/users/vip', { limits: { budget: budget(5) } });
    const [ann, vip] = [await mint(api), await mint(api, { user: 'vip' })];
    expect((await ann.ask(await ann.session(), 'hi')).error).toMatchObject({ details: { of: 'user' } });
    expect((await vip.ask(await vip.session(), 'hi')).status).toBe('completed');
    for (const token of [ann, vip])
      expect([
        await statusOf(token, 'GET', '/v1/sessions'),
        await statusOf(token, 'GET', '/v1/sessions'),
      ]).toEqual([200, 429]);
  });

  test('a token spends the budget of the key that minted it, and is not told its size', async () => {
    const { admin } = await tenon.tenant({ model: { pricing: { input: 1, output: 1 } } });
    const { key } = await admin.post('/v1/keys', {
      role: 'service',
      budget: { usd: 0.000_123, period: 'day' },
    });
    const ann = await mint(new Api(tenon.url, key));
    const run = await ann.ask(await ann.session(), 'hi');
    const shown = [
      run,
      (await ann.get(`/v1/sessions/${run.session_id}/runs`)).data[0],
      (await ann.events(run.session_id)).at(-1).data,
    ];
    for (const { error } of shown)
      expect(error).toEqual({
        code: 'budget_exceeded',
        message: 'A budget that applies to this run is used up.',
      });
  });
});
