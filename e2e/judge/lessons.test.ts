import { Launched, providerKey, steps, useSharedTenon } from '@tenon/testing';
import { describe, test, vi } from 'vitest';
import { judgedTenant, reasonOf, standings, waitFor } from './judged.ts';

const tenon = useSharedTenon();

const learned = 'Use pnpm to install packages.';
const until = (condition) => vi.waitUntil(condition, { timeout: 40_000, interval: 100 });
const lessonsOf = async (api, query = '') => (await api.get(`/v1/lessons${query}`)).data;
const isWording = ({ system }) => system.includes('Write the lesson');
/** Words every lesson alike, and answers a turn with all that it was told. */
const echo = (asked) => (isWording(asked) ? learned : asked.userTexts.join('\n'));
const ask = async (api, input, session) => (await api.ask(await api.session(session), input)).output;

async function correct(api, session) {
  const id = await api.session(session);
  await api.ask(id, 'Install it.');
  await api.ask(id, 'No, we use pnpm.');
  return id;
}

/** Where the judge hangs, the wait must still cover a search, or a point that it answers. */
async function judged(standing, points, { lessons, ...options }) {
  const agent = {
    features: { lessons: { wait_ms: standing === 'hangs' ? 6000 : waitFor(standing), ...lessons } },
  };
  const tenant = await judgedTenant(tenon, { script: echo, agent, points, standing, ...options });
  return { ...tenant, ann: tenant.api.as('ann') };
}

/** A tenant whose judge says yes at once at the point `before`, and has the standing only at `point`. */
async function judgedAfter(standing, before, point, { isBefore, answer, ...options }) {
  const tenant = await judged(standing === 'hangs' ? standing : 'active', [before, point], options);
  const judge = tenon.provider.serve(({ input }) => {
    const questions = Object.entries(JSON.parse(input).questions);
    const all = (value) => JSON.stringify(Object.fromEntries(questions.map(([id]) => [id, value])));
    if (isBefore.test(questions[0][1].instructions)) return all(0.95);
    if (standing === 'hangs') return new Promise(() => {});
    return standing === 'nonsense' ? 'Well, it depends.' : all(answer);
  });
  await tenant.admin.put('/v1/providers/judge', {
    protocol: 'openai',
    base_url: judge.url,
    api_key: providerKey,
    models: { small: {} },
  });
  if (standing === 'shadow')
    await tenant.admin.patch('/v1/settings', { judge: { points: { [point]: 'shadow' } } });
  return tenant;
}

describe.concurrent.for(standings)('with a judge that is: %s', (standing) => {
  const active = standing === 'active';

  test('a user’s correction becomes their lesson', async ({ expect }) => {
    const { ann, decision } = await judged(standing, ['lessons.capture'], { answer: () => 0.95 });
    const session_id = await correct(ann);
    expect((await decision('lessons.capture')).reason).toBe(reasonOf[standing]);
    if (active) await until(async () => (await lessonsOf(ann)).length);
    expect(await lessonsOf(ann)).toMatchObject(
      active ? [{ text: learned, source: 'correction', scope: 'user', session_id }] : [],
    );
  });

  test('a recovery becomes a lesson, worded without what the tools read', async ({ expect }) => {
    const shown = [];
    const work = steps(
      { calls: [{ name: 'read_file', input: { path: 'missing.txt' } }] },
      { calls: [{ name: 'exec', input: { command: 'echo $((6 * 7))xyz' } }] },
      ({ results }) => results[0],
    );
    const script = (asked) => (isWording(asked) && shown.push(asked.input) ? learned : work(asked));
    const { ann, decision } = await judged(standing, ['lessons.outcome'], { script, answer: () => 0.95 });
    expect(await ask(ann, 'Read it.')).toContain('42xyz');
    expect((await decision('lessons.outcome')).reason).toBe(reasonOf[standing]);
    if (active) await until(async () => (await lessonsOf(ann)).length);
    expect(await lessonsOf(ann)).toMatchObject(active ? [{ source: 'recovery' }] : []);
    expect(shown).toEqual(active ? [expect.stringContaining('missing.txt')] : []);
    expect(shown.join()).not.toContain('42xyz');
  });

  test('a lesson that is known is confirmed, and not kept twice', async ({ expect }) => {
    const { ann, decision } = await judgedAfter(standing, 'lessons.capture', 'lessons.merge', {
      isBefore: /correct/,
      answer: 'same',
    });
    await ann.post('/v1/lessons', { text: 'Install with pnpm.' });
    await correct(ann);
    expect((await decision('lessons.merge')).reason).toBe(reasonOf[standing]);
    await until(async () =>
      (await lessonsOf(ann)).some(({ confirmed, text }) => confirmed || text === learned),
    );
    expect(await lessonsOf(ann)).toMatchObject(
      active ? [{ confirmed: 1 }] : [{ text: learned }, { confirmed: 0 }],
    );
  });

  test('the lessons that bear on a turn are recalled, five at most', async ({ expect }) => {
    const answer = ({ subject }) => (subject.startsWith('Rule') ? 0.9 + subject.at(-1) / 100 : 0.05);
    const { ann, decision } = await judged(standing, ['lessons.recall'], { answer });
    for (const text of ['Bake at noon.', ...[1, 2, 3, 4, 5, 6].map((n) => `Rule ${n}`)])
      await ann.post('/v1/lessons', { text });
    expect((await ask(ann, 'Install it.')).match(/Rule \d|Bake/g)).toEqual(
      active ? ['Rule 6', 'Rule 5', 'Rule 4', 'Rule 3', 'Rule 2'] : null,
    );
    expect((await decision('lessons.recall')).reason).toBe(reasonOf[standing]);
  });

  test('a lesson that is never followed is retired', async ({ expect }) => {
    const { ann, decision } = await judgedAfter(standing, 'lessons.recall', 'lessons.applied', {
      isBefore: /bear on/,
      answer: 0.05,
      lessons: { retire_after: 1 },
    });
    await ann.post('/v1/lessons', { text: learned });
    expect(await ask(ann, 'Install it.')).toContain(learned);
    expect((await decision('lessons.applied')).reason).toBe(reasonOf[standing]);
    if (active) await until(async () => (await lessonsOf(ann, '?status=retired')).length);
    expect((await ask(ann, 'Install it.')).includes(learned)).toBe(!active);
  });
});

describe.concurrent('lessons', () => {
  test('reach only their owner’s sessions, and the team’s reach all', async ({ expect }) => {
    const answer = () => 0.95;
    const { ann, api, admin } = await judged('active', ['lessons.recall', 'lessons.capture'], { answer });
    for (const user of ['ann', 'bob']) await admin.put(`/v1/users/${user}`, { groups: ['ops'] });
    await ann.post('/v1/lessons', { text: 'Of Ann.' });
    await admin.post('/v1/lessons', { text: 'Of the team.' });
    await correct(ann, { group: 'ops' });
    await until(async () => (await lessonsOf(ann, '?group=ops')).length);

    const told = async (who, session) => (await ask(who, 'Go.', session)).split('\n- ').slice(1).toSorted();
    expect(await told(ann)).toEqual(['Of Ann.', 'Of the team.']);
    expect(await told(api.as('bob'))).toEqual(['Of the team.']);
    expect(await told(api)).toEqual(['Of the team.']);
    expect(await told(ann, { group: 'ops' })).toEqual(['Of the team.', learned]);
  });

  test('are told once in a session, and stay for good once followed', async ({ expect }) => {
    let follows = 0.95;
    const { ann } = await judged('active', ['lessons.recall', 'lessons.applied'], {
      answer: ({ instructions }) => (instructions.includes('follow') ? follows : 0.95),
      lessons: { retire_after: 1 },
    });
    const { id } = await ann.post('/v1/lessons', { text: learned });
    const counted = (name, count) => until(async () => (await ann.get(`/v1/lessons/${id}`))[name] === count);
    const session = await ann.session();
    await ann.ask(session, 'Install it.');
    await counted('followed', 1);
    await ann.ask(session, 'And the other.');
    expect(await ann.events(session, 'context.added')).toHaveLength(1);

    follows = 0.05;
    await ask(ann, 'Install it.');
    await Promise.all([counted('ignored', 1), counted('recalled', 2)]);
    expect(await lessonsOf(ann)).toMatchObject([{ status: 'active', followed: 1 }]);
  });

  test('give way to a correction that contradicts them, the closest being compared', async ({ expect }) => {
    const { ann } = await judged('active', ['lessons.capture', 'lessons.merge'], {
      answer: ({ type }) => (type === 'choice' ? 'contradicted' : 0.95),
      lessons: { merge_neighbours: 1 },
    });
    for (const text of ['Install packages with npm.', 'Bake at noon.'])
      await ann.post('/v1/lessons', { text });
    const session = await correct(ann);
    await until(async () => (await lessonsOf(ann)).length === 3);
    expect((await lessonsOf(ann)).map(({ status }) => status)).toEqual(['active', 'active', 'retired']);

    await ann.delete(`/v1/sessions/${session}`);
    expect(await lessonsOf(ann)).toHaveLength(2);
  });

  test('are written, reworded, retired and deleted by their owner, and unused without a judge', async ({
    expect,
  }) => {
    const { api, admin } = await tenon.tenant({ script: echo });
    const ann = api.as('ann');
    const statusOf = async (...request) => (await ann.request(...request)).status;
    const { id, text } = await ann.post('/v1/lessons', { text: ' Be\r\n- brief. ' });
    expect(text).toBe('Be - brief.');
    expect(await ask(ann, 'Go.')).toBe('Go.');
    expect(await statusOf('POST', '/v1/lessons', { text })).toBe(409);
    for (const bad of [' ', 'x'.repeat(501)])
      expect(await statusOf('POST', '/v1/lessons', { text: bad })).toBe(400);

    const change = { text: 'Be thorough.', status: 'retired' };
    expect(await ann.patch(`/v1/lessons/${id}`, change)).toMatchObject(change);
    expect(await lessonsOf(ann, '?status=active')).toEqual([]);
    await ann.delete(`/v1/lessons/${id}`);
    expect(await lessonsOf(ann)).toEqual([]);

    const shared = await admin.post('/v1/lessons', { text: 'Of the team.' });
    expect(await lessonsOf(ann, '?scope=team')).toEqual([shared]);
    expect(await statusOf('POST', '/v1/lessons', { text, scope: 'team' })).toBe(403);
    expect(await statusOf('PATCH', `/v1/lessons/${shared.id}`, change)).toBe(403);
    expect(await statusOf('DELETE', `/v1/lessons/${shared.id}`)).toBe(403);
  });

  test('are managed from the command line', async ({ expect }) => {
    const { api } = await tenon.tenant();
    const lesson = async (...args) => {
      const variables = { HOME: tenon.home, TENON_URL: tenon.url, TENON_KEY: api.key };
      const launched = Launched.tenon(['--user', 'ann', 'lesson', ...args], variables);
      expect(await launched.exited, launched.stderr).toBe(0);
      return launched.stdout.trim();
    };
    await lesson('retire', await lesson('add', 'Be', 'brief.'));
    expect(await lesson('list')).toMatch(/retired +0 of 0 +Be brief\./);
  });

  test('fill a scope, in which a retired one makes room', async ({ expect }) => {
    const { api } = await tenon.tenant();
    const add = (n) => api.request('POST', '/v1/lessons', { text: `Rule ${n}` });
    const statuses = [];
    for (let from = 0; from < 204; from += 6)
      for (const { status } of await Promise.all([0, 1, 2, 3, 4, 5].map((n) => add(from + n))))
        statuses.push(status);
    expect(statuses.filter((status) => status !== 201)).toEqual([409, 409, 409, 409]);
    await api.patch(`/v1/lessons/${(await lessonsOf(api))[0].id}`, { status: 'retired' });
    expect((await add(999)).status).toBe(201);
    expect(await lessonsOf(api, '?status=retired')).toEqual([]);
  });
});
