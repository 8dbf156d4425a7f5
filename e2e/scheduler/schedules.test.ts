import { gate, steps, useSharedTenon } from '@tenon/testing';
import { describe, expect, test } from 'vitest';
import { Receiver, verified } from './receiver.ts';
import { until } from './until.ts';

const tenon = useSharedTenon();

const yearly = { every: '365d', input: 'report' };
const occurrences = '/v1/schedules/job/occurrences';
const statuses = async (api) => (await api.get(occurrences)).data.map(({ status }) => status).toReversed();
const writesFile = steps(
  { calls: [{ name: 'write_file', input: { path: 'a', content: 'b' } }] },
  ({ results }) => results[0],
);

/** As if the schedule had been waiting since then, with no scheduler there. */
const dueSince = (tenant, ago) =>
  tenon.sql(
    `update schedules set next_at = date_trunc('second', now()) - $2::interval where tenant_id = $1`,
    [tenant, ago],
  );

async function runNow(api, status = 'completed', query = '') {
  const { id } = await api.post(`/v1/schedules/job/run${query}`);
  const find = async () => (await api.get(occurrences + query)).data.find((each) => each.id === id);
  await expect.poll(find).toMatchObject({ status });
  return find();
}

describe('writing a schedule', () => {
  test('answers with its next three times, which the preview agrees with', async () => {
    const { api, admin } = await tenon.tenant();
    await admin.patch('/v1/settings', { timezone: 'Asia/Tokyo' });
    const created = await api.request('PUT', '/v1/schedules/job', { cron: '0 9 1 7 *', input: 'report' });
    expect(created).toMatchObject({ status: 201, body: { timezone: 'Asia/Tokyo', revision: 1 } });
    const { times } = await api.post('/v1/schedule-previews', { cron: '0 9 1 7 *' });
    expect(created.body.next_runs).toEqual(times);
    expect(times.map((time) => time.slice(4))).toEqual(Array(3).fill('-07-01T00:00:00.000Z'));
  });

  test('changes nothing when what was read is put back, and never shows a header', async () => {
    const { api } = await tenon.tenant();
    const deliver = { url: 'https://receiver.example/in', headers: { authorization: 'Bearer hunter2' } };
    const stored = await api.put('/v1/schedules/job', { ...yearly, deliver });
    expect(JSON.stringify(stored)).not.toContain('hunter2');
    expect(await api.put('/v1/schedules/job', await api.get('/v1/schedules/job'))).toEqual(stored);

    const moved = { ...stored, deliver: { ...stored.deliver, url: 'https://other.example/in' } };
    await expect(api.put('/v1/schedules/job', moved)).rejects.toThrow(/400.*another URL/);
    await expect(api.put('/v1/schedules/job', yearly, { 'if-match': '"7"' })).rejects.toThrow('409');
    expect(await api.put('/v1/schedules/job', { ...stored, input: 'other' })).toMatchObject({
      revision: 2,
      next_runs: stored.next_runs,
    });
  });

  test('is refused with a 400 that names the field at fault', async () => {
    const { api } = await tenon.tenant();
    for (const [body, field] of [
      [{ cron: '61 * * * *' }, 'cron'],
      [{ cron: 'every day' }, 'cron'],
      [{ cron: '2031-01-01T00:00:00' }, 'cron'],
      [{ cron: '0 0 30 2 *' }, 'cron.*never'],
      [{ cron: '0 9 * * *', timezone: 'Mars/Olympus' }, 'timezone'],
      [{ cron: '0 9 * * *', timezone: '+02:00' }, 'timezone'],
      [{ at: '2020-01-01T00:00:00Z' }, 'at.*never'],
      [{ at: 'tomorrow' }, 'at'],
      [{ every: '0s' }, 'every'],
      [{ every: 'often' }, 'every'],
      [{ every: '1h', cron: '0 9 * * *' }, 'every'],
      [{}, 'cron'],
      [{ every: '1h', agent: 'nobody' }, 'agent'],
      [{ every: '1h', input: ' ' }, 'input'],
      [{ every: '1h', deliver: { url: 'ftp://receiver.example' } }, 'deliver.url'],
    ]) {
      const { status, body: answer } = await api.request('PUT', '/v1/schedules/job', { input: 'x', ...body });
      expect([status, answer.error?.message]).toEqual([
        400,
        expect.stringMatching(new RegExp(`^${field as string}`)),
      ]);
    }
    await expect(api.post('/v1/schedule-previews', { cron: '0 0 31 4 *' })).rejects.toThrow(
      /400.*cron.*never/,
    );
  });

  test('keeps to the operator’s shortest interval, and to the most for a tenant across its users', async () => {
    const { api } = await tenon.tenant({ tenant: { limits: { schedules: 2, schedule_min_seconds: 300 } } });
    await expect(api.put('/v1/schedules/a', { every: '1m', input: 'x' })).rejects.toThrow(
      /400.*every.*300 s/,
    );
    await expect(api.put('/v1/schedules/a', { cron: '0,58 9,10 * * *', input: 'x' })).rejects.toThrow(
      /400.*cron.*120 s/,
    );
    const puts = ['a', 'b', 'c', 'd'].map((user) => api.as(user).request('PUT', '/v1/schedules/job', yearly));
    expect((await Promise.all(puts)).map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([
      201, 201, 409, 409,
    ]);
  });
});

describe('firing', () => {
  test('a one-off runs once as its user, and its result arrives signed with that user’s secret', async () => {
    const receiver = await Receiver.start();
    const { api, id } = await tenon.tenant({ tenant: receiver.allowed });
    const ann = api.as('ann');
    const deliver = { url: receiver.url, headers: { 'X-Token': 'abc' } };
    await ann.put('/v1/schedules/job', { at: new Date(Date.now() + 3_600_000), input: 'report', deliver });
    await tenon.sql(
      `update schedules set next_at = date_trunc('second', now()) + '1 s', spec = spec || jsonb_build_object('at', date_trunc('second', now())) where tenant_id = $1`,
      [id],
    );

    const message = await receiver.until('schedule.completed');
    const { data } = verified(message, await ann.get('/v1/signing-secret'));
    expect(data).toMatchObject({ schedule: 'job', user: 'ann', output: expect.stringContaining('report') });
    expect(message.headers['x-token']).toBe('abc');
    const tenants = await api.get('/v1/signing-secret');
    expect(() => verified(message, tenants)).toThrow('No matching signature');
    expect(await ann.get(`/v1/sessions/${data.session_id}`)).toMatchObject({
      user: 'ann',
      metadata: { schedule: 'job' },
    });
    expect(await ann.get('/v1/schedules/job')).toMatchObject({ next_runs: [] });
    expect(await statuses(ann)).toEqual(['completed']);
  });

  test('an instant that comes while a run is under way is skipped and recorded', async () => {
    const held = gate();
    const { api, model } = await tenon.tenant({ script: () => ({ text: [held, 'done'] }) });
    await api.put('/v1/schedules/job', { cron: '* * * * * *', input: 'slow' });
    await expect
      .poll(async () => (await statuses(api)).slice(0, 3))
      .toEqual(['running', 'skipped', 'skipped']);
    await api.post('/v1/schedules/job/pause');
    held.open();
    await expect.poll(() => statuses(api)).toContain('completed');
    expect(model.requests).toHaveLength(1);
  });

  test('with overlap queue they run in turn, in a session that continues', async () => {
    const held = gate();
    const { api, model } = await tenon.tenant({ script: () => ({ text: [held, 'done'] }) });
    await api.put('/v1/schedules/job', { every: '1s', input: 'slow', overlap: 'queue', session: 'continue' });
    await expect
      .poll(async () => (await statuses(api)).slice(0, 3))
      .toEqual(['running', 'pending', 'pending']);
    held.open();
    await expect.poll(async () => (await statuses(api)).slice(0, 3)).toEqual(Array(3).fill('completed'));
    await api.delete('/v1/schedules/job');
    expect(model.requests[2].userTexts.filter((text) => text.includes('slow'))).toHaveLength(3);
  });

  test.each([
    ['run_once', '1h', ['missed', 'missed', 'completed']],
    ['run_once', '5s', ['missed', 'missed', 'missed']],
    ['skip', '1h', ['missed', 'missed', 'missed']],
  ])('after an outage, missed: %s with a grace of %s records %j', async (missed, grace, expected) => {
    const { api, id } = await tenon.tenant();
    await api.put('/v1/schedules/job', { every: '1h', input: 'x', missed, grace });
    await dueSince(id, '2 hours 12 seconds');
    await expect.poll(() => statuses(api)).toEqual(expected);
    expect(Date.parse((await api.get('/v1/schedules/job')).next_runs[0])).toBeGreaterThan(Date.now());
  });

  test('goes on after being paused and resumed within one interval', async () => {
    const { api } = await tenon.tenant();
    await api.put('/v1/schedules/job', { every: '1s', input: 'x' });
    expect(await api.post('/v1/schedules/job/pause')).toMatchObject({ enabled: false, next_runs: [] });
    const [next] = (await api.post('/v1/schedules/job/resume')).next_runs;
    await until(api, occurrences, {
      data: expect.arrayContaining([expect.objectContaining({ planned_at: next })]),
    });
    await api.delete('/v1/schedules/job');
  });

  test('run now takes a fresh session each time, and a repeated key gives the first occurrence', async () => {
    const { api } = await tenon.tenant();
    const { next_runs } = await api.put('/v1/schedules/job', yearly);
    const [first, second] = [await runNow(api), await runNow(api)];
    expect(first.session_id).not.toBe(second.session_id);
    const ask = () => api.post('/v1/schedules/job/run', {}, { 'idempotency-key': 'once' });
    expect((await ask()).id).toBe((await ask()).id);
    expect(await api.get('/v1/schedules/job')).toMatchObject({ next_runs });
  });

  test('repeated failures pause it with a notice, and a success resets the count', async () => {
    const receiver = await Receiver.start();
    const { api, model } = await tenon.tenant({ tenant: receiver.allowed });
    await api.put('/v1/schedules/job', { ...yearly, max_failures: 2, deliver: { url: receiver.url } });
    for (const status of ['failed', 'completed', 'failed', 'failed']) {
      expect(await api.get('/v1/schedules/job')).toMatchObject({ enabled: true });
      model.script = () => (status === 'failed' ? { status: 400, message: 'no such luck' } : 'fine');
      await runNow(api, status);
    }
    const reason = expect.stringContaining('no such luck');
    expect(await api.get('/v1/schedules/job')).toMatchObject({
      enabled: false,
      next_runs: [],
      paused_reason: reason,
    });
    expect((await receiver.until('schedule.paused')).body.data).toMatchObject({ schedule: 'job', reason });
    expect(await api.post('/v1/schedules/job/resume')).toMatchObject({ failures: 0, paused_reason: null });
  });
});

describe('unattended approvals', () => {
  const asking = { script: writesFile, agent: { permissions: { mode: 'ask' } } };

  test('wait for a person, or are denied, by policy', async () => {
    const { api } = await tenon.tenant(asking);
    await api.put('/v1/schedules/job', yearly);
    await runNow(api, 'waiting');
    const [approval] = (await api.get('/v1/approvals?status=pending')).data;
    await api.post(`/v1/approvals/${approval.id}`, { decision: 'allow' });
    await expect.poll(() => statuses(api)).toEqual(['completed']);

    await api.put('/v1/schedules/job', { ...yearly, approvals: 'deny' });
    const { session_id } = await runNow(api);
    expect(await api.events(session_id, 'tool.completed')).toMatchObject([{ data: { status: 'denied' } }]);
  });

  test('end with the deadline when nobody answers', async () => {
    const { api } = await tenon.tenant(asking);
    await api.put('/v1/schedules/job', { ...yearly, deadline: '1s' });
    const { error, run_id } = await runNow(api, 'failed');
    expect(error.code).toBe('deadline_exceeded');
    expect(await api.get(`/v1/runs/${run_id}`)).toMatchObject({ status: 'cancelled' });
  });
});

describe('whose it is', () => {
  test('a user’s schedule is skipped while they are suspended, and goes when they are removed', async () => {
    const { api, admin, id, model } = await tenon.tenant();
    await api.as('ann').put('/v1/schedules/job', yearly);
    await admin.put('/v1/users/ann', { status: 'suspended' });
    await dueSince(id, '0 s');
    const launches = () => tenon.sql('select status from launches where tenant_id = $1', [id]);
    await expect.poll(launches).toEqual([{ status: 'skipped' }]);
    await admin.delete('/v1/users/ann');
    expect(await tenon.sql('select from schedules where tenant_id = $1', [id])).toEqual([]);
    expect(await launches()).toEqual([]);
    expect(model.requests).toEqual([]);
  });

  test('a group’s schedule is its members’, and pauses when its maker has left', async () => {
    const { api, admin } = await tenon.tenant();
    for (const user of ['ann', 'bob']) await admin.put(`/v1/users/${user}`, { groups: ['ops'] });
    const [bob, ops] = [api.as('bob'), '?scope=group&group=ops'];
    await api.as('ann').put(`/v1/schedules/job${ops}`, yearly);
    await expect(api.as('eve').get(`/v1/schedules/job${ops}`)).rejects.toThrow('403');
    await expect(bob.put('/v1/schedules/job?scope=team', yearly)).rejects.toThrow('403');
    const { session_id } = await runNow(bob, 'completed', ops);
    expect(await bob.get(`/v1/sessions/${session_id}`)).toMatchObject({ group: 'ops' });

    await admin.put('/v1/users/ann', { groups: [] });
    await runNow(bob, 'failed', ops);
    expect(await bob.get(`/v1/schedules/job${ops}`)).toMatchObject({
      enabled: false,
      paused_reason: expect.stringContaining('left'),
    });
    expect(await bob.post(`/v1/schedules/job/resume${ops}`)).toMatchObject({ runs_as: 'bob' });
  });
});

describe('by asking', () => {
  test('a user makes, changes, lists and deletes a schedule through the agent', async () => {
    const create = {
      name: 'job',
      cron: '0 9 * * 1-5',
      timezone: 'Europe/Berlin',
      input: 'Summarise the alerts.',
    };
    const { api } = await tenon.tenant({
      script: steps({ calls: [{ name: 'schedule_create', input: create }] }, ({ results }) => results[0]),
    });
    const ann = api.as('ann');
    const session = await ann.session();
    expect(JSON.parse((await ann.ask(session, 'Every weekday at 9')).output).next_runs).toHaveLength(3);
    expect(await ann.get('/v1/schedules/job')).toMatchObject({ ...create, runs_as: 'ann' });

    const call = (tool, input) => ann.tool(session, tool, input);
    expect(await call('schedule_create', create)).toMatchObject({ status: 'completed' });
    expect((await call('schedule_create', { ...create, input: 'other' })).error.message).toMatch(
      'there is a schedule',
    );
    expect((await call('schedule_update', { name: 'job', cron: '0 25 * * *' })).error.message).toMatch(
      /^cron/,
    );
    await call('schedule_update', { name: 'job', every: '2h' });
    await runNow(ann);
    expect(JSON.parse((await call('schedule_list', {})).output).schedules).toMatchObject([
      { every: '2h', input: create.input },
    ]);
    expect(JSON.parse((await call('schedule_list', { name: 'job' })).output).latest).toMatchObject([
      { status: 'completed' },
    ]);
    await call('schedule_delete', { name: 'job' });
    expect((await ann.get('/v1/schedules')).data).toEqual([]);
  });

  test('an agent can pause another agent’s schedule, but not give it other words', async () => {
    const { api, admin } = await tenon.tenant();
    await admin.put('/v1/agents/root', {});
    await api.put('/v1/schedules/job', { ...yearly, agent: 'root' });
    const session = await api.session();
    expect(await api.tool(session, 'schedule_update', { name: 'job', input: 'other' })).toMatchObject({
      status: 'failed',
    });
    await api.tool(session, 'schedule_update', { name: 'job', enabled: false });
    expect(await api.get('/v1/schedules/job')).toMatchObject({ input: 'report', enabled: false });
  });
});

test('the memory archive is a built-in schedule at 04:00 tenant time, which follows the settings', async () => {
  const { admin } = await tenon.tenant();
  const path = '/v1/schedules/memory-archive';
  await expect(admin.get(path)).rejects.toThrow('404');
  await admin.patch('/v1/settings', { memory_archive: true, timezone: 'Asia/Tokyo' });
  expect((await admin.get(path)).next_runs[0]).toMatch('T19:00:00');
  await admin.patch('/v1/settings', { timezone: 'Asia/Kolkata' });
  expect((await admin.get(path)).next_runs[0]).toMatch('T22:30:00');
  await expect(admin.delete(path)).rejects.toThrow(/409.*memory_archive/);
  await admin.patch('/v1/settings', { memory_archive: false });
  await expect(admin.get(path)).rejects.toThrow('404');
});
