import { steps, useTenon } from '@tenon/testing';
import { describe, expect, test } from 'vitest';
import { found, kept, remember, search, withEmbedder } from './recalling.ts';

const tenon = useTenon({ split: true, variables: { TENON_MEMORY_EXPIRY_SECONDS: '0.5' } });
const hoursAgo = (hours) => new Date(Date.now() - hours * 3_600_000).toISOString();

/** A time zone in which the archive's own 04:00 will not come during a test. */
const farFromFour = () => (new Date().getUTCHours() < 12 ? 'Etc/GMT-8' : 'UTC');

async function say(api, text, session = {}) {
  const id = await api.session(session);
  const run = await api.ask(id, text);
  expect(run.status).toBe('completed');
  return run;
}

async function untilIndexed({ id }) {
  await expect.poll(() => tenon.sql('select from unindexed_runs where tenant_id = $1', [id])).toEqual([]);
}

async function rowsOf({ id }) {
  const tables = [
    'memories',
    'memory_chunks',
    'memory_postings',
    'memory_vectors',
    'memory_facts',
    'memory_distillations',
  ];
  const rows = await tenon.sql(
    tables.map((table) => `select '${table}' as name from ${table} where tenant_id = $1`).join(' union '),
    [id],
  );
  return rows.map(({ name }) => String(name)).toSorted();
}

describe('tools', () => {
  test('an agent saves in one session and recalls in the next, and only a promotion reaches others', async () => {
    const tenant = await tenon.tenant({
      script: steps({ calls: [{ name: 'memory_save', input: { content: 'Ann drinks oolong' } }] }, 'Noted.'),
    });
    const [ann, bob] = [tenant.api.as('ann'), tenant.api.as('bob')];
    await say(ann, 'Remember my drink');
    const recall = async (api) =>
      (await api.tool(await api.session(), 'memory_search', { query: 'oolong' })).output;
    expect(await recall(ann)).toContain('Ann drinks oolong');
    expect(await recall(bob)).toBe('No memory matches.');

    await ann.tool(await ann.session(), 'memory_save_team', { content: 'The kitchen has oolong' });
    expect(await recall(bob)).toMatch(/^\[team note, [\d-]+]\nThe kitchen has oolong$/);
    const [{ id }] = await kept(bob, 'scope=team');
    expect((await bob.request('DELETE', `/v1/memories/${id}`)).status).toBe(403);
    await ann.delete(`/v1/memories/${id}`);
    const audited = (await tenant.admin.get('/v1/audit')).data.map(({ action }) => action);
    expect(audited).toEqual(expect.arrayContaining(['memory.add', 'memory.delete']));
  });

  test('the tenant itself saves to the team, and so do direct chats if the tenant says so', async () => {
    const { api, admin } = await tenon.tenant();
    await admin.put('/v1/users/ann', { groups: ['ops'] });
    const save = async (as, session) =>
      (await as.tool(await as.session(session), 'memory_save', { content: 'x' })).output;
    expect(await save(api)).toBe('Saved to team memory.');
    expect(await save(api.as('ann'))).toBe('Saved to user memory.');
    await admin.patch('/v1/settings', { memory: { direct_scope: 'team' } });
    expect(await save(api.as('ann'))).toBe('Saved to team memory.');
    expect(await save(api.as('ann'), { group: 'ops' })).toBe('Saved to group memory.');
  });
});

describe('past conversation', () => {
  test('is recalled with its source, without secrets, until its time is up', async () => {
    const tenant = await tenon.tenant({ script: () => 'Lisbon is lovely.' });
    await tenant.admin.put('/v1/secrets/pin', { value: 'hunter2hunter2' });
    const ann = tenant.api.as('ann');
    const run = await say(ann, 'I am moving, hunter2hunter2');
    await remember(ann, { content: 'an old note', at: hoursAgo(2000) });
    await untilIndexed(tenant);
    expect((await search(ann, 'moved to Lisbon')).data).toMatchObject([
      {
        kind: 'conversation',
        content: 'User: I am moving, [secret pin]\nAssistant: Lisbon is lovely.',
        source: { session_id: run.session_id, run_id: run.id },
      },
    ]);

    const age = (days) =>
      tenon.sql(`update memories set at = $2 where tenant_id = $1 and kind = 'conversation'`, [
        tenant.id,
        hoursAgo(24 * days),
      ]);
    await age(29);
    expect(await found(ann, 'Lisbon')).toHaveLength(1);
    await age(31);
    expect(await found(ann, 'Lisbon')).toEqual([]);
    await expect.poll(() => kept(ann)).toMatchObject([{ content: 'an old note' }]);
  });

  test('is summed up by the daily archive, once, in its own scope, and the summary goes with its session', async () => {
    const tenant = await tenon.tenant({
      script: ({ system, input }) =>
        system.includes('in a month')
          ? input.includes('Lisbon')
            ? 'Ann moves in May.'
            : 'NOTHING'
          : 'Fine.',
    });
    const ann = tenant.api.as('ann');
    const { session_id } = await say(ann, 'I move to Lisbon');
    await say(tenant.api.as('bob'), 'hi');
    await untilIndexed(tenant);
    await tenant.admin.patch('/v1/settings', { memory_archive: true, timezone: farFromFour() });
    const path = '/v1/schedules/memory-archive';
    for (const archived of [1, 0]) {
      await tenant.admin.post(`${path}/run`);
      await expect
        .poll(async () => JSON.stringify((await tenant.admin.get(`${path}/occurrences`)).data))
        .toContain(`archived: ${archived}`);
    }
    expect(await kept(ann, 'kind=summary')).toMatchObject([
      { content: 'Ann moves in May.', source: { session_id } },
    ]);
    expect(await kept(tenant.api.as('bob'), 'kind=summary')).toEqual([]);
    await ann.delete(`/v1/sessions/${session_id}`);
    expect(await kept(ann)).toEqual([]);
  });

  test('is not indexed for an agent or a tenant that turns it off', async () => {
    const tenant = await tenon.tenant({ agent: { features: { memory: false } } });
    await say(tenant.api, 'one');
    await untilIndexed(tenant);
    expect(tenant.model.requests[0].tools).not.toContain('memory_search');
    await tenant.admin.patch('/v1/settings', { memory: { conversation: { enabled: false } } });
    await tenant.admin.put('/v1/agents/default', { model: 'main:big' });
    await say(tenant.api, 'two');
    await untilIndexed(tenant);
    expect(await rowsOf(tenant)).toEqual([]);
  });

  test('runs go on while the memory service is stuck, and are indexed once after it and Valkey were killed', async () => {
    const tenant = await tenon.tenant();
    const ann = tenant.api.as('ann');
    await remember(ann, 'a note that asks for a digest');
    tenon.kill('memory', 'SIGSTOP');
    try {
      await say(ann, 'said during the outage');
    } finally {
      tenon.kill('memory');
      tenon.kill('valkey');
    }
    await expect
      .poll(() => tenon.sql('select from unindexed_runs where tenant_id = $1', [tenant.id]), {
        timeout: 60_000,
      })
      .toEqual([]);
    expect(await found(ann, 'outage')).toHaveLength(1);
  });
});

// A turn goes on without a digest that is late, as it can be on a busy machine.
describe('the digest', { retry: 1 }, () => {
  test('gives a first turn today and yesterday, once, within its bound', async () => {
    const { api, admin, model } = await tenon.tenant();
    const ann = api.as('ann');
    await remember(
      ann,
      'fresh note',
      { content: 'earlier note', at: hoursAgo(24) },
      { content: 'stale note', at: hoursAgo(49) },
    );
    await remember(api, 'shared note');
    const { session_id } = await say(ann, 'hello');
    await ann.ask(session_id, 'again');
    const digest = expect.stringMatching(
      /Today:\n- fresh note\n- \(team\) shared note\n\nYesterday:\n- earlier note$/,
    );
    expect(model.requests[1].userTexts).toEqual([digest, 'hello', 'again']);
    expect(model.requests[0].system).not.toContain('note');

    await admin.patch('/v1/settings', { memory: { digest: { max_characters: 500 } } });
    await remember(ann, ...Array.from({ length: 200 }, (_, n) => `note ${n} ${'word '.repeat(20)}`));
    const [{ data }] = await ann.events((await say(ann, 'hello')).session_id, 'context.added');
    expect(data.text).toContain('- note ');
    expect(data.text.length).toBeLessThanOrEqual(500);
  });

  test('is left out for an agent without memory tools, and has past turns only on request', async () => {
    const tenant = await tenon.tenant();
    const { api, admin, model } = tenant;
    await remember(api, 'fresh note');
    await admin.put('/v1/agents/plain', { model: 'main:big', tools: ['read_file'] });
    await say(api, 'about penguins', { agent: 'plain' });
    expect(model.requests[0].userTexts).toEqual(['about penguins']);
    await untilIndexed(tenant);
    await say(api, 'hello');
    expect(model.requests[1].userTexts.join()).not.toContain('penguins');
    await admin.patch('/v1/settings', { memory: { digest: { conversation: true } } });
    await say(api, 'hello');
    expect(model.requests[2].userTexts.join()).toContain('User: about penguins');
  });
});

describe('the graph', () => {
  const fact = (subject, relation, object, more = {}) => ({
    subject: { name: subject, type: 'thing' },
    relation,
    object: { name: object, type: 'thing' },
    statement: `${subject} ${relation} ${object}`,
    turn: 1,
    ...more,
  });

  /** Its fast model answers with the facts listed for the word that the user said. */
  async function distilling(answers, graph = { enabled: true, idle_seconds: 0 }) {
    const script = ({ body, input }) => {
      if (body.model !== 'quick') return 'Fine.';
      const answer = answers[/User: (\w+)/.exec(input)[1]];
      return typeof answer === 'function'
        ? answer()
        : `\`\`\`json\n${JSON.stringify({ facts: answer })}\n\`\`\``;
    };
    const tenant = await tenon.tenant({ ...withEmbedder, script });
    await tenant.admin.patch('/v1/settings', { models: { fast: 'main:quick' }, memory: { graph } });
    return { ...tenant, ann: tenant.api.as('ann') };
  }
  const untilFacts = (api, count) => expect.poll(() => kept(api, 'kind=fact')).toHaveLength(count);

  test('facts link to their source, and a search follows one hop and no more', async () => {
    const { ann } = await distilling({
      incident: [
        fact('full disk', 'causes', 'checkout outage', { date: '2024-02-03' }),
        fact('log rotation bug', 'causes', 'Full  Disk'),
        fact('Mira', 'fixed', 'log rotation bug'),
        fact('no', 'such', 'turn', { turn: 9 }),
        { subject: 'malformed' },
      ],
    });
    const run = await say(ann, 'incident');
    await untilFacts(ann, 3);
    for (const mode of ['fts', 'keyword']) {
      const { data } = await search(ann, 'checkout', { mode });
      expect(data).toMatchObject([
        {
          at: '2024-02-03T00:00:00.000Z',
          source: { session_id: run.session_id, run_id: run.id },
          fact: { relation: 'causes', subject: { name: 'full disk' } },
        },
        { content: 'log rotation bug causes Full  Disk', via: data[0].id },
      ]);
    }
    expect(await kept(ann, 'entity=FULL+disk')).toHaveLength(2);
  });

  test('a newer fact supersedes an older one, until its source is deleted', async () => {
    const { ann } = await distilling({
      before: [fact('Ann', 'lives in', 'Oslo', { exclusive: true }), fact('Ann', 'likes', 'tea')],
      after: [
        fact('ann', 'lives_in', 'Porto', { exclusive: true }),
        fact('Ann', 'likes', 'jazz'),
        fact('Ann', 'lives_in', 'Bergen', { exclusive: true, date: '2001-01-01' }),
      ],
    });
    await say(ann, 'before');
    await untilFacts(ann, 2);
    const later = await say(ann, 'after');
    await untilFacts(ann, 5);
    expect((await found(ann, 'ann')).toSorted()).toEqual([
      'Ann likes jazz',
      'Ann likes tea',
      'ann lives_in Porto',
    ]);
    const [[oslo], [porto]] = [await kept(ann, 'entity=oslo'), await kept(ann, 'entity=porto')];
    expect(oslo.fact.superseded_by).toBe(porto.id);
    await ann.delete(`/v1/memories/${later.id.replace('run', 'mem')}`);
    expect((await found(ann, 'ann')).toSorted()).toEqual(['Ann likes tea', 'Ann lives in Oslo']);
  });

  test('nothing is distilled unless the tenant turns it on and the session has gone quiet', async () => {
    for (const [graph, waiting] of [
      [{}, []],
      [{ enabled: true }, [{ waits: true }]],
    ]) {
      const tenant = await distilling({}, graph);
      await say(tenant.ann, 'hello');
      await untilIndexed(tenant);
      expect(
        await tenon.sql(
          `select due_at > now() + '3 min' as waits from memory_distillations where tenant_id = $1`,
          [tenant.id],
        ),
      ).toEqual(waiting);
    }
  });

  test('an answer that is not JSON is asked for again', async () => {
    const answers = ['Sorry, no.', JSON.stringify({ facts: [fact('a', 'b', 'c')] })];
    const { ann } = await distilling({ hello: () => answers.shift() });
    await say(ann, 'hello');
    await untilFacts(ann, 1);
    expect(answers).toEqual([]);
  });

  test('deleting a session or a user at once removes all that was made from it', async () => {
    const tenant = await distilling({ hello: [fact('a', 'b', 'c')] });
    await tenant.admin.patch('/v1/settings', { models: { embedding: 'main:vec' } });
    const erasures = [
      ({ session_id }) => tenant.ann.delete(`/v1/sessions/${session_id}`),
      () => tenant.admin.delete('/v1/users/ann'),
    ];
    for (const erase of erasures) {
      const run = await say(tenant.ann, 'hello');
      await expect
        .poll(() => rowsOf(tenant))
        .toEqual(['memories', 'memory_chunks', 'memory_facts', 'memory_postings', 'memory_vectors']);
      await erase(run);
      expect(await rowsOf(tenant)).toEqual([]);
    }
  });
});
