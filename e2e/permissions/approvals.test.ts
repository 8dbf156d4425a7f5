import { Api, gate, Launched, steps, tenonBin, useSharedTenon } from '@tenon/testing';
import { describe, expect, test } from 'vitest';

const tenon = useSharedTenon();

const write = (path, content = 'new') => ({ name: 'write_file', input: { path, content } });
/** Leaves one mark in log.txt for each time that it runs. */
const mark = { name: 'edit_file', input: { path: 'log.txt', old_text: '.', new_text: 'x.' } };

/** A tenant whose model makes these calls and then repeats their results, and a session of its user Ann. */
async function stage(permissions, ...calls) {
  const script = steps({ calls }, ({ results }) => results.join('\n'));
  const tenant = await tenon.tenant({ script, agent: { permissions } });
  const ann = tenant.api.as('ann');
  const session = await ann.session();
  const read = async (path) => (await ann.tool(session, 'read_file', { path })).output;
  return { ...tenant, ann, session, read };
}

const approvalOf = (run, index = 0) => `/v1/approvals/${run.waiting_for[index].id}`;
const results = async (api, session) =>
  (await api.events(session, 'tool.completed')).map(({ data }) => data.status);

async function decide(api, run, body) {
  await api.post(approvalOf(run), body);
  return api.settled(run.id);
}

describe('an approval', () => {
  test('holds a write until it is allowed, and then only that once', async () => {
    const { ann, session, read } = await stage({}, write('a.txt'));
    const run = await ann.ask(session, 'Write it.');
    expect(run).toMatchObject({ status: 'waiting', waiting_for: [{ type: 'approval' }] });
    expect((await ann.get('/v1/approvals?status=pending')).data).toMatchObject([
      { id: run.waiting_for[0].id, run_id: run.id, user: 'ann', risk: 'medium', ...write('a.txt') },
    ]);

    expect((await decide(ann, run, { decision: 'allow' })).status).toBe('completed');
    expect((await ann.events(session)).map(({ type }) => type).slice(3, -2)).toEqual([
      'approval.requested',
      'run.waiting',
      'approval.resolved',
      'tool.started',
      'tool.completed',
    ]);
    expect(await read('a.txt')).toBe('new');
    expect((await ann.get('/v1/approvals?status=pending')).data).toEqual([]);
    expect((await ann.ask(session, 'Again.')).status).toBe('waiting');
  });

  test('for the session spares later calls there, but not in a fork, nor those of a new ask rule', async () => {
    const { ann, admin, session } = await stage({}, write('a.txt'));
    await decide(ann, await ann.ask(session, 'Write it.'), { decision: 'allow_session' });
    expect((await ann.ask(session, 'Again.')).status).toBe('completed');

    const fork = await ann.post(`/v1/sessions/${session}/fork`);
    expect((await ann.ask(fork.id, 'Again.')).status).toBe('waiting');
    await admin.patch('/v1/settings', { permissions: { ask: ['write_file'] } });
    expect((await ann.ask(session, 'Again.')).status).toBe('waiting');
  });

  test('that is denied gives the model the reason, and refuses a second decision', async () => {
    const { ann, session, read } = await stage({}, write('a.txt'));
    const run = await ann.ask(session, 'Write it.');
    expect((await decide(ann, run, { decision: 'deny', reason: 'Not today' })).output).toContain('Not today');
    expect(await results(ann, session)).toEqual(['denied']);
    expect(await read('a.txt')).toBeNull();
    expect(await ann.request('POST', approvalOf(run), { decision: 'allow' })).toMatchObject({
      status: 409,
      body: { error: { message: 'This approval was already denied.' } },
    });
  });

  test('takes one of many decisions made at once', async () => {
    const { ann, session } = await stage({}, write('a.txt'));
    const run = await ann.ask(session, 'Write it.');
    const answers = await Promise.all(
      ['allow', 'deny', 'allow', 'deny'].map((decision) =>
        ann.request('POST', approvalOf(run), { decision }),
      ),
    );
    expect(answers.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([200, 409, 409, 409]);
    await ann.settled(run.id);
    const won = answers.find(({ status }) => status === 200).body.status;
    expect(await results(ann, session)).toEqual([won === 'allowed' ? 'ok' : 'denied']);
  });

  test('runs edited input, tells the model so, and judges the edit again', async () => {
    const { ann, session, read } = await stage({ deny: ['write_file(keep/*)'] }, write('a.txt'));
    const run = await ann.ask(session, 'Write it.');
    const slip = await ann.request('POST', approvalOf(run), { decision: 'allow', input: { path: 'b.txt' } });
    expect(slip).toMatchObject({
      status: 400,
      body: { error: { message: expect.stringContaining('input.content') } },
    });

    const { output } = await decide(ann, run, { decision: 'allow', input: write('b.txt').input });
    expect(output).toMatch(/approver changed the input.*Wrote 3 bytes to b\.txt/s);
    expect([await read('a.txt'), await read('b.txt')]).toEqual([null, 'new']);

    const edit = { decision: 'allow', input: write('keep/b.txt').input };
    expect((await decide(ann, await ann.ask(session, 'Again.'), edit)).output).toContain(
      'write_file(keep/*) denies',
    );
    expect(await read('keep/b.txt')).toBeNull();
  });

  test('that is abandoned expires, and the conversation goes on', async () => {
    const { ann, session } = await stage({ approval_ttl_seconds: 1 }, write('a.txt'));
    const { id } = await ann.post(`/v1/sessions/${session}/runs`, { input: 'Write it.' });
    expect((await ann.tool(session, 'list_files', {})).status).toBe('completed');
    expect((await ann.settled(id)).output).toContain('expired');

    const [approval] = (await ann.get('/v1/approvals?status=expired')).data;
    const late = await ann.request('POST', `/v1/approvals/${approval.id}`, { decision: 'allow' });
    expect(late).toMatchObject({
      status: 409,
      body: { error: { message: expect.stringContaining('expired') } },
    });
  });

  test.each(['cancel', 'interrupt'])('is closed with its call by a %s', async (how) => {
    const { ann, session } = await stage({}, write('a.txt'));
    const run = await ann.ask(session, 'Write it.');
    if (how === 'cancel') await ann.post(`/v1/runs/${run.id}/cancel`);
    const next = await ann.ask(session, 'Write it after all.', {
      when_busy: how === 'cancel' ? 'reject' : how,
    });

    expect((await ann.get(approvalOf(run))).status).toBe('cancelled');
    expect((await ann.request('POST', approvalOf(run), { decision: 'allow' })).status).toBe(409);
    await decide(ann, next, { decision: 'allow' });
    expect(await results(ann, session)).toEqual(['cancelled', 'ok']);
  });

  test('holds none of the tenant’s slots', async () => {
    const { ann, code, session } = await stage({}, write('a.txt'));
    await tenon.platform.put(`/admin/v1/tenants/${code}`, { limits: { concurrent_runs: 1 } });
    await ann.ask(session, 'Write it.');
    expect((await ann.tool(await ann.session(), 'list_files', {})).status).toBe('completed');
  });

  test('that requires an admin is listed and allowed by one, who sees no other', async () => {
    const { ann, admin, session } = await stage({}, write('a.txt'));
    const first = await ann.ask(session, 'Write it.');
    expect((await admin.get('/v1/approvals')).data).toEqual([]);

    await admin.patch('/v1/settings', { permissions: { require_admin: true } });
    const run = await decide(ann, first, { decision: 'allow_session' });
    expect((await ann.request('POST', approvalOf(run), { decision: 'allow' })).status).toBe(403);
    expect((await ann.as('bob').request('POST', approvalOf(run), { decision: 'deny' })).status).toBe(404);
    expect((await admin.get('/v1/approvals')).data).toMatchObject([
      { id: run.waiting_for[0].id, user: 'ann' },
    ]);

    expect((await admin.post(approvalOf(run), { decision: 'allow' })).resolution.by.role).toBe('admin');
    expect((await ann.settled(run.id)).output).toContain('Wrote');
  });

  test('is decided over the WebSocket', async () => {
    const { ann, session } = await stage({}, write('a.txt'));
    const socket = await ann.socket();
    socket.send({ type: 'run', session_id: session, input: 'Write it.' });
    const { approval_id } = (await socket.until('approval.requested')).data;
    socket.send({ type: 'approval', id: 7, approval_id, decision: 'allow' });
    expect((await socket.until('run.completed')).data.output).toContain('Wrote');
    await expect
      .poll(() => socket.ofType('result').at(-1))
      .toMatchObject({ id: 7, data: { status: 'allowed' } });
    socket.close();
  });

  test('can be a step of its own, whatever the mode', async () => {
    const { ann, session } = await stage({ mode: 'allow' });
    const step = () => ann.tool(session, 'request_approval', { question: 'Ship it?' });
    expect((await decide(ann, await step(), { decision: 'allow_session', reason: 'Go' })).output).toBe(
      'Approved. Go',
    );
    expect((await decide(ann, await step(), { decision: 'deny' })).error.details.status).toBe('denied');
  });
});

describe('permissions', () => {
  test('an allowed command runs unasked, a risky one waits, and a grant covers only that command line', async () => {
    const { ann, session } = await stage({ allow: ['exec(touch *)'] });
    const exec = (command) => ann.tool(session, 'exec', { command });
    expect((await exec('touch a b && ls')).output).toMatch(/a\s+b/);

    const run = await exec('ls && rm -f a');
    expect(await ann.get(approvalOf(run))).toMatchObject({
      risk: 'high',
      reason: 'No rule allows exec(rm -f a).',
    });
    expect((await decide(ann, run, { decision: 'allow_session' })).status).toBe('completed');
    expect((await exec('ls && rm -f a')).output.trim()).toBe('b');
    expect((await exec('ls && rm -f b')).status).toBe('waiting');
  });

  test('an unattended run is denied what would ask, and goes on', async () => {
    const { ann, session } = await stage({}, write('a.txt'));
    const blocking = await ann.ask(session, 'Write it.');
    const { id } = await ann.post(`/v1/sessions/${session}/runs`, { input: 'Write it.' });
    // Only services can start such a run, so this one is marked while it is queued.
    await tenon.sql(`update runs set options = '{"unattended": true}' where id = $1`, [id]);
    await ann.post(`/v1/runs/${blocking.id}/cancel`);
    expect((await ann.settled(id)).output).toContain('Nobody attends this run');
  });

  test('a new tenant’s agent reads unasked and asks before it writes', async () => {
    await tenon.platform.put('/admin/v1/tenants/fresh', {});
    const { key } = await tenon.platform.post('/admin/v1/tenants/fresh/keys', { role: 'service' });
    const api = new Api(tenon.url, key);
    const session = await api.session();
    expect((await api.tool(session, 'list_files', {})).status).toBe('completed');
    expect((await api.tool(session, 'write_file', write('a').input)).status).toBe('waiting');
  });

  test.each([
    ['the tenant', ({ admin }) => admin.patch('/v1/settings', { permissions: { deny: ['write_file'] } })],
    ['the agent', ({ admin }) => admin.put('/v1/agents/default', { permissions: { mode: 'plan' } })],
    ['the session', ({ api }, id) => api.patch(`/v1/sessions/${id}`, { permissions: { mode: 'plan' } })],
  ])('a change to %s while the model is answering binds that answer’s call', async (_, change) => {
    const [asked, changed] = [gate(), gate()];
    const held = () => (asked.open(), changed.then(() => ({ calls: [write('a.txt')] })));
    const tenant = await tenon.tenant({ script: steps(held, 'Done.') });
    const session = await tenant.api.session();
    const run = tenant.api.ask(session, 'Write it.');
    await asked;
    await change(tenant, session);
    changed.open();

    expect((await run).output).toBe('Done.');
    expect(await results(tenant.api, session)).toEqual(['denied']);
    const { data } = await tenant.admin.get('/v1/audit');
    expect(data.map(({ action }) => action).filter((action) => /^(permission|tool)\./.test(action))).toEqual([
      'permission.deny',
    ]);
  });

  test('a session may tighten its agent’s mode, and loosens it neither by asking nor by pinning a revision', async () => {
    const { ann, admin } = await stage({ mode: 'allow' }, write('a.txt'));
    const loose = await ann.post('/v1/sessions', { permissions: { mode: 'allow' }, revision: 2 });
    expect((await ann.ask(await ann.session({ permissions: { mode: 'plan' } }), 'Go.')).output).toContain(
      'Plan mode',
    );

    await admin.put('/v1/agents/default', { model: 'main:big' });
    const permissions = { mode: 'allow' };
    expect((await ann.request('POST', '/v1/sessions', { permissions })).status).toBe(403);
    expect((await ann.request('PATCH', `/v1/sessions/${loose.id}`, { permissions })).status).toBe(403);
    expect((await ann.ask(loose.id, 'Go.')).status).toBe('waiting');
    expect((await ann.patch(`/v1/sessions/${loose.id}`, { permissions: null })).permissions).toEqual({
      mode: null,
    });
  });

  test('a tool that the agent was not given cannot be called, even with an allow rule', async () => {
    const agent = { tools: ['read_file'], permissions: { allow: ['write_file'] } };
    const script = steps({ calls: [write('a.txt')] }, ({ results: [result] }) => result);
    const { api } = await tenon.tenant({ agent, script });
    const session = await api.session();
    expect((await api.ask(session, 'Go.')).output).toContain('no tool named "write_file"');
    expect((await api.tool(session, 'write_file', write('a.txt').input)).status).toBe('failed');
    expect(await api.events(session, 'tool.started')).toEqual([]);
  });

  test('a rule that cannot be read is refused by its place', async () => {
    const { admin } = await tenon.tenant();
    const { status, body } = await admin.request('PATCH', '/v1/settings', {
      permissions: { deny: ['exec', 'exec(rm *'] },
    });
    expect([status, body.error.message]).toEqual([
      400,
      expect.stringContaining('permissions.deny.1: Write a rule as'),
    ]);
  });

  test('decisions, approvals and executions are audited in order, without secrets', async () => {
    const secret = 'line "one"\nline two';
    const { ann, admin, session } = await stage(
      { deny: ['edit_file'] },
      mark,
      write('a.txt', `key: ${secret}`),
    );
    await admin.put('/v1/secrets/pem', { value: secret });
    const run = await ann.ask(session, 'Write it.');
    expect((await ann.get(approvalOf(run))).input.content).toBe('key: [secret pem]');
    const edit = { decision: 'allow', input: write('b.txt', secret).input };
    expect((await ann.request('POST', approvalOf(run), edit)).body.error.message).toContain('holds a secret');
    await decide(ann, run, { decision: 'allow', input: write('b.txt', 'none').input, reason: secret });

    const entries = (await admin.get('/v1/audit')).data
      .filter(({ details }) => details.run_id === run.id)
      .toReversed();
    expect(entries).toMatchObject([
      { action: 'permission.deny', details: { tool: 'edit_file', reason: 'The rule edit_file denies it.' } },
      { action: 'permission.ask', details: { input: { content: 'key: [secret pem]' }, risk: 'medium' } },
      { action: 'approval.allowed', details: { input: { content: 'none' }, reason: '[secret pem]' } },
      { action: 'permission.allow', details: { input: { path: 'b.txt' }, session_id: session } },
      { action: 'tool.executed', details: { tool: 'write_file', status: 'ok' } },
    ]);
    expect(entries.map(({ actor }) => actor.user)).toEqual(Array(5).fill('ann'));
    expect(JSON.stringify(entries)).not.toContain('line two');
  });
});

describe('tenon run', () => {
  const variables = ({ api }) => ({ TENON_URL: tenon.url, TENON_KEY: api.key, TENON_HOME: tenon.home });

  test('from a pipe names the approval, fails, and leaves it open', async () => {
    const tenant = await stage({}, write('a.txt', 'hidden\u202E'));
    const cli = Launched.tenon(['run', 'Write it.'], variables(tenant));
    expect(await cli.exited).toBe(5);
    const [approval] = (await tenant.api.get('/v1/approvals?status=pending')).data;
    expect(cli.stderr).toContain(`tenon approval allow ${approval.id}`);
    expect(cli.stderr).toContain(String.raw`hidden\u{202e}`);
  });

  test('on a terminal asks about each call', async () => {
    const tenant = await stage({}, write('a.txt'), write('b.txt'));
    // script(1) gives the command a terminal.
    const command = `"${process.execPath}" "${tenonBin}" run Go`;
    const cli = new Launched('script', ['-qec', command, '/dev/null'], variables(tenant));
    for (const [question, answer] of [
      ['Allow?', 'y'],
      ['Allow?', 'n'],
      ['Reason', 'One is enough'],
    ]) {
      await cli.untilPrinted(question);
      cli.stdout = '';
      cli.process.stdin.write(`${answer}\r`);
    }
    expect(await cli.exited).toBe(0);
    expect(cli.stdout).toMatch(/Wrote 3 bytes to a\.txt.*denied this call: One is enough/s);
  });
});

test('approvals asked for before a restart are decided after it, one by one, and no sibling call is repeated', async () => {
  const allow = ['edit_file', 'write_file(log.txt)'];
  const { ann, session, read } = await stage({ allow }, mark, write('a.txt'), write('b.txt'), mark);
  await ann.tool(session, 'write_file', write('log.txt', '.').input);
  const run = await ann.ask(session, 'Do it all.');
  expect(new Set(run.waiting_for.map(({ id }) => id)).size).toBe(2);

  await tenon.restart();
  await ann.post(approvalOf(run, 1), { decision: 'allow' });
  const parked = await ann.settled(run.id);
  expect(parked.waiting_for).toEqual([run.waiting_for[0]]);

  expect((await decide(ann, parked, { decision: 'deny' })).status).toBe('completed');
  expect([await read('log.txt'), await read('a.txt'), await read('b.txt')]).toEqual(['xx.', null, 'new']);
});
