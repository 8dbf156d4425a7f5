import { useSharedTenon } from '@tenon/testing';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { kept, remember, search, withEmbedder } from './recalling.ts';

// Every scope of two tenants holds a note, a past turn and linked facts, all about the same words and entities,
// and each marked with its owner. Callers, memberships and settings then vary.

const tenon = useSharedTenon();
const [users, groups] = [
  ['ann', 'bob'],
  ['ops', 'ann'],
];
const markOf = (tenant, owner) => `<${tenant}/${owner}>`;
const marksIn = (value) => [...new Set(JSON.stringify(value).match(/<\d\/[\w:]+>/g))].toSorted();

function script({ body, input }) {
  if (body.model !== 'quick') return 'Fine.';
  const mark = /<.+>/.exec(input)[0];
  const fact = (subject, object, statement) => ({
    subject: { name: subject },
    relation: 'causes',
    object: { name: object },
    statement,
    turn: 1,
  });
  return JSON.stringify({
    facts: [fact('hub', 'effect', `needle fact ${mark}`), fact('root', 'hub', `linked ${mark}`)],
  });
}

async function populate(index) {
  const tenant = await tenon.tenant({ ...withEmbedder, script });
  const { api, admin } = tenant;
  await admin.patch('/v1/settings', {
    models: { fast: 'main:quick', embedding: 'main:vec' },
    memory: { graph: { enabled: true, idle_seconds: 0 }, digest: { max_characters: 0 } },
  });
  await admin.put('/v1/users/ann', { groups });
  await admin.put('/v1/agents/quiet', {
    model: 'main:big',
    permissions: { mode: 'allow' },
    features: { memory: { index_conversation: false } },
  });
  const writers = [
    { owner: 'tenant', as: api },
    ...users.map((user) => ({ owner: `user:${user}`, as: api.as(user) })),
    ...groups.map((group) => ({ owner: `group:${group}`, as: api.as('ann'), group })),
  ];
  for (const { owner, as, group } of writers) {
    await remember(as, {
      content: `needle note ${markOf(index, owner === 'tenant' ? 'team' : owner)}`,
      group,
      thread: 'same',
    });
    await as.ask(await as.session({ group }), `needle turn ${markOf(index, owner)}`);
  }
  const count = async () =>
    (await tenon.sql('select from memory_vectors where tenant_id = $1', [tenant.id])).length;
  await expect.poll(count).toBe(writers.length * 4);
  return tenant;
}

/** A digest or a query's vector that is late is left out, so a lack is asked for again. A leak fails at once. */
async function lookFor(expected, look, isWhole, tries = 3) {
  const seen = await look();
  expect(marksIn(seen).filter((mark) => !expected.includes(mark))).toEqual([]);
  return isWhole(seen) || tries === 1 ? seen : lookFor(expected, look, isWhole, tries - 1);
}

test('no mode, tool, digest or list gives a caller anything from a scope that it may not read', async () => {
  const tenants = await Promise.all([populate(0), populate(1)]);
  const everything = await tenon.sql(
    'select id, content from memories where tenant_id = any ($1) order by content',
    [tenants.map(({ id }) => id)],
  );
  const situation = fc.record({
    tenant: fc.constantFrom(0, 1),
    user: fc.constantFrom(...users, 'new', undefined),
    memberOf: fc.subarray(groups),
    group: fc.constantFrom(undefined, undefined, ...groups),
    settings: fc.record({
      users_read_team: fc.boolean(),
      groups_read_team: fc.boolean(),
      direct_scope: fc.constantFrom('user', 'team'),
    }),
    probe: fc.constantFrom(...everything.keys()),
  });

  const holds = async ({ tenant, user, memberOf, group, settings, probe }) => {
    const { api, admin, model } = tenants[tenant];
    await admin.patch('/v1/settings', {
      memory: { ...settings, digest: { max_characters: 9000, conversation: true } },
    });
    if (user) await admin.put(`/v1/users/${user}`, { groups: memberOf });
    const caller = user ? api.as(user) : api;
    const marks = (...owners) =>
      owners
        .filter((owner) => owner && owner !== 'user:new')
        .map((owner) => markOf(tenant, owner))
        .toSorted();
    const own = user ? `user:${user}` : 'tenant';
    const team = (!user || settings.users_read_team || settings.direct_scope === 'team') && 'team';
    const readable = marks(own, team, ...(user ? memberOf : []).map((name) => `group:${name}`));

    const { id, content } = everything[probe];
    expect((await caller.request('GET', `/v1/memories/${id}`)).status).toBe(
      readable.includes(marksIn(content)[0]) ? 200 : 404,
    );
    expect(marksIn(await kept(caller))).toEqual(marks(own, !user && 'team'));
    const isOutsider = group && !(user && memberOf.includes(group));
    const answers = [
      await caller.request('POST', '/v1/memories/search', { query: 'needle', group }),
      await caller.request('GET', group ? `/v1/memories?group=${group}` : '/v1/memories'),
    ];
    expect(answers.map(({ status }) => status)).toEqual(isOutsider ? [403, 403] : [200, 200]);
    if (isOutsider) return;

    const groupTeam = settings.groups_read_team && 'team';
    const inSession = group ? marks(`group:${group}`, groupTeam) : marks(own, team);
    let session;
    const firstTurn = async () => {
      session = await caller.session({ agent: 'quiet', group });
      await caller.ask(session, 'hello');
      return marksIn(model.requests.at(-1).body);
    };
    expect(await lookFor(inSession, firstTurn, (seen) => seen.length > 0)).toEqual(inSession);
    for (const mode of ['keyword', 'fts', 'vector', 'hybrid']) {
      const expected = group ? marks(`group:${group}`, team && groupTeam) : readable;
      const results = await lookFor(
        expected,
        () => search(caller, 'needle', { mode, group, limit: 100 }),
        (seen) => seen.mode === mode,
      );
      expect([results.mode, marksIn(results)]).toEqual([mode, expected]);
      const linked = results.data.filter((result) => result.content.startsWith('linked'));
      expect(marksIn(linked)).toEqual(expected.filter((mark) => !mark.includes('team')));
      expect(
        marksIn((await caller.tool(session, 'memory_search', { query: 'needle', mode, limit: 20 })).output),
      ).toEqual(inSession);
    }
  };
  await fc.assert(fc.asyncProperty(situation, holds), { seed: 7, numRuns: 50, endOnFailure: true });
}, 240_000);
