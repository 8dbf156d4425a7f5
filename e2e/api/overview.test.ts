import { Api, gate, steps, useSharedTenon } from '@tenon/testing';
import { describe, expect, test } from 'vitest';

const tenon = useSharedTenon();
const write = (path) => ({ name: 'write_file', input: { path, content: 'private content' } });

describe.concurrent('the activity of a tenant', () => {
  test('lists every user’s runs by page and by filter, for admins and auditors', async () => {
    const { admin, api } = await tenon.tenant();
    const runs = [];
    for (const who of [api.as('ann'), api.as('bob'), api])
      runs.unshift(await who.ask(await who.session(), 'hi'));
    const auditor = new Api(tenon.url, (await admin.post('/v1/keys', { role: 'auditor' })).key);

    const first = await auditor.get('/v1/activity?limit=2');
    const second = await auditor.get(`/v1/activity?limit=2&cursor=${first.next_cursor}`);
    expect([...first.data, ...second.data]).toMatchObject(
      [null, 'bob', 'ann'].map((user, index) => ({ id: runs[index].id, user, agent: 'default' })),
    );
    expect(second.next_cursor).toBeNull();

    const idsOf = async (query) => (await admin.get(`/v1/activity?${query}`)).data.map(({ id }) => id);
    expect(await idsOf('user=bob')).toEqual([runs[1].id]);
    expect(await idsOf(`session_id=${runs[2].session_id}&status=completed`)).toEqual([runs[2].id]);
    expect(await idsOf('status=failed')).toEqual([]);
    expect(await idsOf('agent=other')).toEqual([]);
  });

  test('shows a backend or a member only the caller’s own runs', async () => {
    const { admin, api } = await tenon.tenant();
    const { id } = await api.as('ann').ask(await api.as('ann').session(), 'hi');
    const bob = new Api(tenon.url, (await admin.post('/v1/keys', { role: 'member', user: 'bob' })).key);
    expect((await api.as('ann').get(`/v1/activity/${id}`)).timeline).toHaveLength(1);
    for (const stranger of [api, api.as('bob'), bob]) {
      expect((await stranger.get('/v1/activity?user=ann')).data).toEqual([]);
      expect((await stranger.request('GET', `/v1/activity/${id}`)).status).toBe(404);
    }
  });

  test('shows a run as its attempts, approvals and tool calls, with times and cost but no content', async () => {
    const answers = steps({ calls: [write('private.txt'), write('denied.txt')] }, 'A private answer.');
    const { admin, api } = await tenon.tenant({
      script: (asked) => (asked.index === 0 ? { status: 503 } : answers(asked)),
      model: { pricing: { input: 1000, output: 2000 } },
      agent: { permissions: { deny: ['write_file(denied.txt)'] } },
    });
    const ann = api.as('ann');
    const session = await ann.session();
    const waiting = await ann.ask(session, 'A private question.');
    const timelineNow = () => admin.get(`/v1/activity/${waiting.id}`);
    expect((await timelineNow()).timeline).toContainEqual(
      expect.objectContaining({ type: 'approval', status: null, ended_at: null }),
    );

    await ann.post(`/v1/approvals/${waiting.waiting_for[0].id}`, { decision: 'allow' });
    const run = await ann.settled(waiting.id);
    await ann.ask(session, 'A later run.');
    const shown = await timelineNow();
    const ofType = (type) => shown.timeline.filter((row) => row.type === type);
    expect(ofType('model').map(({ name, status }) => `${name} ${status}`)).toEqual([
      'main:big failed',
      'main:big completed',
      'main:big completed',
    ]);
    expect(ofType('approval')).toMatchObject([{ name: 'write_file', status: 'allowed' }]);
    expect(new Set(ofType('tool').map(({ status }) => status))).toEqual(new Set(['ok', 'denied']));
    expect(ofType('model').flatMap(({ seqs }) => seqs)).toEqual(
      (await ann.events(session, 'message.assistant')).slice(0, 2).map(({ seq }) => seq),
    );
    expect(run.usage.cost_usd).toBeGreaterThan(0);
    expect(ofType('model').reduce((sum, { usage }) => sum + usage.cost_usd, 0)).toBeCloseTo(
      run.usage.cost_usd,
      9,
    );
    expect(JSON.stringify([shown, await admin.get('/v1/activity')])).not.toMatch(/private/i);
  });

  test('leads from a run to those of its subagents', async () => {
    const parent = steps(
      { calls: [{ name: 'delegate', input: { tasks: [{ input: 'One.' }, { input: 'Two.' }] } }] },
      'Done.',
    );
    const { admin, api } = await tenon.tenant({
      script: (asked) => (asked.userTexts.includes('Share it out.') ? parent(asked) : 'Done.'),
      agent: { features: { delegation: true } },
    });
    const run = await api.ask(await api.session(), 'Share it out.');
    const children = (await admin.get(`/v1/activity/${run.id}`)).timeline.filter(
      ({ type }) => type === 'subagent',
    );
    expect(children).toMatchObject(Array(2).fill({ name: 'default', status: 'completed' }));
    expect((await admin.get(`/v1/activity/${children[0].run_id}`)).timeline).toMatchObject([
      { type: 'model' },
    ]);
  });

  test('starts a model call’s row when the request was sent', async ({ expect }) => {
    const held = gate();
    const { admin, api, model } = await tenon.tenant({ script: () => held.then(() => 'Done.') });
    const run = await api.ask(await api.session(), 'hi', { wait: false });
    await expect.poll(() => model.requests.length).toBe(1);
    const between = Date.now();
    held.open();
    await api.settled(run.id);
    const [row] = (await admin.get(`/v1/activity/${run.id}`)).timeline;
    expect(Date.parse(row.started_at)).toBeGreaterThanOrEqual(Date.parse(run.created_at));
    expect(Date.parse(row.started_at)).toBeLessThanOrEqual(between);
    expect(Date.parse(row.ended_at)).toBeGreaterThanOrEqual(between);
  });
});

test('the platform’s health tells a plane that nobody serves from those that answer', async () => {
  const { code } = await tenon.tenant({ tenant: { namespace: 'far-away' } });
  const ups = (length) => Array.from({ length }, () => ({ status: 'up' }));
  const down = { status: 'down', error: expect.any(String) };
  await expect
    .poll(() => tenon.platform.get('/admin/v1/health'))
    .toMatchObject({
      servers: ups(3),
      services: ups(5),
      planes: [
        { tenant: null, services: ups(2) },
        { tenant: code, namespace: 'far-away', services: [down, down] },
      ],
    });
});
