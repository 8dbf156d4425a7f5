import { providerKey, useTenon } from '@tenon/testing';
import { describe, expect, test } from 'vitest';
import { filesWith } from './archives.ts';

const tenon = useTenon({ variables: { TENON_RETENTION_SECONDS: '0.2' } });

const city = {
  type: 'object',
  properties: { city: { type: 'string' } },
  required: ['city'],
  additionalProperties: false,
};
const inTurn =
  (...answers) =>
  ({ index }) =>
    answers[Math.min(index, answers.length - 1)];
const refusal = async (api, ...request) => {
  const { status, body } = await api.request(...request);
  return `${status} ${body.error?.message}`;
};

describe.concurrent('structured answers', () => {
  test('an agent’s schema gives output_json after tools and two retries, each told what was wrong', async () => {
    const asked = [];
    const answers = inTurn(
      { calls: [{ name: 'list_files' }] },
      'Oslo, I think.',
      '{"town": "Oslo"}',
      '```json\n{"city": "Oslo"}\n```',
    );
    const { api } = await tenon.tenant({
      agent: { output_schema: city },
      script: (request) => (asked.push(request), answers(request)),
    });
    const session = await api.session();
    const answer = { output: '{"city": "Oslo"}', output_json: { city: 'Oslo' } };
    expect(await api.ask(session, 'Where?')).toMatchObject({ status: 'completed', ...answer });
    expect((await api.events(session, 'run.completed'))[0].data).toMatchObject(answer);
    expect(asked[0].system).toContain(JSON.stringify(city));
    expect(asked[2].input).toContain('not valid JSON');
    expect(asked[3].input).toMatch(/required property 'city'.*"town"/);
  });

  test('a run fails with invalid_output after two retries, and the next run starts afresh', async () => {
    const { api } = await tenon.tenant({
      script: inTurn('{}', '{}', '{}', 'Plain.', '[]', '{"city": "\\u0000"}'),
    });
    const session = await api.session();
    expect(await api.ask(session, 'Where?', { output_schema: city })).toMatchObject({
      status: 'failed',
      output_json: null,
      error: { code: 'invalid_output', details: { faults: ["answer must have required property 'city'"] } },
    });
    expect(await api.ask(session, 'Well?')).toMatchObject({ output: 'Plain.', output_json: null });
    expect((await api.ask(session, 'Where?', { output_schema: city })).output_json).toEqual({
      city: '\uFFFD',
    });
  });

  test('a run’s schema replaces the agent’s, in either dialect, and a cut-off answer is not taken', async () => {
    const { api } = await tenon.tenant({
      agent: { output_schema: city },
      script: inTurn({ text: '12', stop: 'length' }, '123', '["a", 1]'),
    });
    const session = await api.session();
    expect((await api.ask(session, 'How many?', { output_schema: { type: 'integer' } })).output_json).toBe(
      123,
    );
    const pair = {
      $schema: 'http://json-schema.org/draft-07/schema#',
      items: [{ type: 'string' }, { type: 'number' }],
    };
    expect((await api.ask(session, 'A pair?', { output_schema: pair })).output_json).toEqual(['a', 1]);
  });

  test('a schema that cannot be used is refused when it is given', async () => {
    const { api, admin } = await tenon.tenant();
    const runs = `/v1/sessions/${await api.session()}/runs`;
    const unusable = [
      [{ type: 'strng' }, /^400 output_schema: .*schema.type/],
      [{ $ref: 'https://schemas.invalid/a.json' }, /^400 output_schema: .*resolve/],
      [{ pattern: '(' }, /^400 output_schema: .*regular expression/],
      [{ description: 'x'.repeat(70_000) }, /^413 output_schema/],
    ];
    for (const [output_schema, expected] of unusable) {
      expect(await refusal(admin, 'PUT', '/v1/agents/a', { output_schema })).toMatch(expected);
      expect(await refusal(api, 'POST', runs, { input: 'Hi', output_schema })).toMatch(expected);
    }
    expect(
      await refusal(api, 'POST', runs, { input: 'Hi', output_schema: city, when_busy: 'steer' }),
    ).toMatch(/^400 .*steers/);
    expect((await api.get(runs)).data).toEqual([]);
  });

  test('schemas that never finish fail their own runs, and another tenant does not wait for them', async () => {
    const slow = await tenon.tenant({
      agent: { output_schema: { pattern: '^(a+)+$' } },
      script: () => `"${'a'.repeat(60)}b"`,
    });
    const other = await tenon.tenant({ agent: { output_schema: city }, script: () => '{"city": "Oslo"}' });
    const start = async () => slow.api.post(`/v1/sessions/${await slow.api.session()}/runs`, { input: 'Go' });
    const runs = await Promise.all(Array.from({ length: 5 }, start));
    expect((await other.api.ask(await other.api.session(), 'Where?')).output_json).toEqual({ city: 'Oslo' });
    const states = await Promise.all(runs.map(({ id }) => slow.api.get(`/v1/runs/${id}`)));
    expect(states.map(({ status }) => status)).toContain('running');
    for (const { id } of runs)
      expect((await slow.api.settled(id)).error).toMatchObject({
        code: 'invalid_output',
        message: expect.stringContaining('more than 2 s'),
      });
  });

  test('a compatible request for JSON gets the retries too, and streams only the answer that fits', async () => {
    const { api } = await tenon.tenant({
      script: ({ index }) => (index % 2 ? '{"city": "Oslo"}' : 'Bergen'),
    });
    const request = {
      model: 'agent:default',
      messages: [{ role: 'user', content: 'Where?' }],
      response_format: { type: 'json_schema', json_schema: { name: 'city', schema: city } },
    };
    expect((await api.post('/v1/chat/completions', request)).choices[0].message.content).toBe(
      '{"city": "Oslo"}',
    );
    const streamed = await api.post('/v1/chat/completions', { ...request, stream: true });
    expect([streamed.includes('Oslo'), streamed.includes('Bergen')]).toEqual([true, false]);
  });
});

describe.concurrent('a tenant', () => {
  test('filters sessions by metadata, in pages and within the caller’s own', async () => {
    const { api } = await tenon.tenant();
    const ann = api.as('ann');
    const all = [
      { ticket: 7, open: true },
      { ticket: '7', "it's": { a: [1] } },
      { ticket: 8, open: true, none: null },
      {},
    ];
    const ids = [];
    for (const metadata of all) ids.push(await ann.session({ metadata }));
    await api.as('bob').session({ metadata: all[0] });
    const found = async (query) =>
      (await ann.get(`/v1/sessions?${new URLSearchParams(query).toString()}`)).data.map(({ id }) =>
        ids.indexOf(id),
      );
    expect(await found({ metadata: '{"ticket": 7}' })).toEqual([0]);
    expect(await found({ metadata: '{"open": true, "ticket": 8}' })).toEqual([2]);
    expect(await found({ metadata: `{"it's": {"a": [1]}}` })).toEqual([1]);
    expect(await found({ metadata: '{"none": null}' })).toEqual([2]);
    expect(await found({ 'metadata[ticket]': '7' })).toEqual([1, 0]);
    expect(await found({ 'metadata.ticket': '7', 'metadata[open]': 'true' })).toEqual([0]);
    expect(await found({ 'metadata[open]': 'true', limit: '1', cursor: ids[2] })).toEqual([0]);
    expect(await found({ 'metadata["},\\{]': '%' })).toEqual([]);
    for (const bad of ['ticket', '[1]', 'null'])
      expect(await refusal(ann, 'GET', `/v1/sessions?metadata=${bad}`)).toMatch(/^400 metadata: /);
  });

  test('lists, compares, pins and rolls back an agent’s revisions', async () => {
    const { api, admin } = await tenon.tenant({ script: ({ system }) => system.split('\n')[0] });
    const put = (instructions, more) =>
      admin.put('/v1/agents/ops', { model: 'main:big', instructions, ...more });
    await put('One');
    expect(await refusal(admin, 'POST', '/v1/agents/ops/rollback')).toMatch(/^409 .*only one/);
    await put('Two', { description: 'New', limits: { max_steps: 3 } });
    await put('Three');
    const first = await admin.get('/v1/agents/ops/revisions?limit=2');
    const second = await admin.get(`/v1/agents/ops/revisions?cursor=${first.next_cursor}`);
    expect([...first.data, ...second.data].map(({ instructions }) => instructions)).toEqual([
      'Three',
      'Two',
      'One',
    ]);
    expect(await admin.get('/v1/agents/ops/revisions/1')).toEqual(second.data[0]);
    expect((await admin.get('/v1/agents/ops/diff?to=2')).changes).toEqual([
      { field: 'instructions', from: 'One', to: 'Two' },
      { field: 'limits.max_steps', from: 50, to: 3 },
      { field: 'description', to: 'New' },
    ]);

    const session = await api.session({ agent: 'ops', revision: 1 });
    const turn = async () => {
      const { output, agent_revision } = await api.ask(session, 'Who?');
      return `${output} ${agent_revision}`;
    };
    expect(await turn()).toBe('One 1');
    await api.patch(`/v1/sessions/${session}`, { revision: 2 });
    expect(await turn()).toBe('Two 2');
    expect(await refusal(api, 'PATCH', `/v1/sessions/${session}`, { revision: 9 })).toMatch(
      /^404 .*no revision 9/,
    );
    await api.patch(`/v1/sessions/${session}`, { revision: null });
    expect(await turn()).toBe('Three 3');

    expect(await refusal(admin, 'POST', '/v1/agents/ops/rollback', {}, { 'if-match': '"2"' })).toMatch(
      /^409 If-Match/,
    );
    expect(await admin.post('/v1/agents/ops/rollback', { revision: 1 })).toMatchObject({
      revision: 4,
      instructions: 'One',
    });
    expect(await turn()).toBe('One 4');
    expect((await admin.get('/v1/agents/ops/diff?from=1')).changes).toEqual([]);

    await put('Five', { sandbox: { env: { TOKEN: 'a literal secret' } } });
    await put('Six');
    expect(await refusal(admin, 'POST', '/v1/agents/ops/rollback')).toMatch(/^400 .*not set/);
  });

  test('keeps sessions and files for as long as its settings say', async ({ expect }) => {
    const [tenant, other] = [await tenon.tenant(), await tenon.tenant()];
    const { api, admin } = tenant;
    await admin.put('/v1/agents/careful', { permissions: { mode: 'ask' } });
    const [old, recent, waiting, foreign] = [
      await api.session(),
      await api.session(),
      await api.session({ agent: 'careful' }),
      await other.api.session(),
    ];
    await api.tool(old, 'write_file', { path: 'a.txt', content: `in ${old}` });
    await api.tool(old, 'memory_save', { content: 'The office has a cat.' });
    expect((await api.tool(waiting, 'write_file', { path: 'a.txt', content: 'x' })).status).toBe('waiting');
    const [oldFile, recentFile] = [
      await api.post('/v1/files?name=a', 'a'),
      await api.post('/v1/files?name=b', 'b'),
    ];
    await tenon.sql(`update sessions set updated_at = now() - interval '31 days' where id = any ($1)`, [
      [old, waiting, foreign],
    ]);
    await tenon.sql(`update sessions set updated_at = now() - interval '29 days' where id = $1`, [recent]);
    await tenon.sql(`update files set created_at = now() - interval '8 days' where id = $1`, [oldFile.id]);

    await admin.patch('/v1/settings', { sessions: { retention_days: 30 }, files: { retention_days: 7 } });
    await expect
      .poll(async () => (await api.get('/v1/sessions')).data.map(({ id }) => id))
      .toEqual([waiting, recent]);
    expect((await api.request('GET', `/v1/files/${oldFile.id}`)).status).toBe(404);
    expect(await api.get(`/v1/files/${recentFile.id}`)).toBe('b');
    expect((await other.api.get(`/v1/sessions/${foreign}`)).id).toBe(foreign);
    expect((await api.post('/v1/memories/search', { query: 'cat' })).data).toHaveLength(1);
    await expect.poll(() => filesWith(tenon, `in ${old}`), { interval: 500 }).toEqual([]);
    expect((await admin.get('/v1/audit/verify')).valid).toBe(true);
  });

  test('loses the sessions and workspaces of workflows and schedules with their history, unless someone has used them since', async ({
    expect,
  }) => {
    const { id, admin } = await tenon.tenant();
    const steps = [{ name: 'write', tool: 'write_file', input: { path: 'a.txt', content: `of ${id}` } }];
    await admin.put('/v1/workflows/w', { steps });
    await admin.post('/v1/workflows/w/runs', {});
    for (const [name, session] of [
      ['dropped', 'fresh'],
      ['answered', 'fresh'],
      ['continued', 'continue'],
    ]) {
      await admin.put(`/v1/schedules/${name}`, { cron: '0 0 1 7 *', input: name, session });
      await admin.post(`/v1/schedules/${name}/run`);
    }
    await expect
      .poll(() => tenon.sql(`select from launches where tenant_id = $1 and status = 'completed'`, [id]))
      .toHaveLength(5);
    const sessionOf = async (name) =>
      (await admin.get(`/v1/schedules/${name}/occurrences`)).data[0].session_id;
    const kept = [await sessionOf('continued'), await sessionOf('answered')];
    await admin.ask(kept[1], 'Thanks');
    expect(filesWith(tenon, `of ${id}`)).not.toEqual([]);

    await tenon.sql(`update launches set ended_at = now() - interval '100 days' where tenant_id = $1`, [id]);
    await tenon.sql('select prune_scheduler(99)');
    expect((await admin.get('/v1/sessions')).data.map((session) => session.id)).toEqual(kept);
    await expect.poll(() => filesWith(tenon, `of ${id}`), { interval: 500 }).toEqual([]);
  });
});

test('chargeback groups by tenant, label, provider and month, with what the operator paid apart', async () => {
  const script = () => ({ text: 'Hi', usage: { input: 1000, output: 0 } });
  const make = (team) =>
    tenon.tenant({
      script,
      tenant: { labels: { 'cost.centre': team } },
      model: { pricing: { input: 1000, output: 0 } },
    });
  const [red, alsoRed, formula] = [await make('red'), await make('red'), await make('=1+1,"x"')];
  await tenon.platform.put('/admin/v1/providers/house', {
    protocol: 'openai',
    base_url: red.model.url,
    api_key: providerKey,
    tenants: [red.code],
    models: { big: { pricing: { input: 5000, output: 0 } } },
  });
  for (const [{ api }, model] of [[red, 'house:big'], [red], [alsoRed], [formula]])
    await api.ask(await api.session({ model }), 'Hi');
  const move = (at, ...tenants) =>
    tenon.sql('update usage_records set at = $1 where tenant_id = any ($2)', [
      at,
      tenants.map(({ id }) => id),
    ]);
  await move('2020-01-31T23:59:59Z', red, formula);
  await move('2020-02-01T00:00:00Z', alsoRed);

  const report = (query) => tenon.platform.get(`/admin/v1/usage?from=2020-01&${query}`);
  const check = async () => {
    expect(await report('to=2020-03&group_by=provider,month')).toMatchObject({
      data: [
        { provider: 'house', paid_by: 'operator', month: '2020-01', cost_usd: 5, requests: 1 },
        { provider: 'main', paid_by: 'tenant', month: '2020-01', cost_usd: 2, requests: 2 },
        { provider: 'main', paid_by: 'tenant', month: '2020-02', cost_usd: 1, input_tokens: 1000 },
      ],
      total: { cost_usd: 8, operator_cost_usd: 5, tenant_cost_usd: 3 },
    });
    expect((await report(`to=2020-02&tenant=${red.code}`)).data).toMatchObject([
      { tenant: red.code, operator_cost_usd: 5, tenant_cost_usd: 1 },
    ]);
    expect(
      (await report('to=2020-02&group_by=label:cost.centre,label:unset&format=csv')).split('\r\n'),
    ).toEqual([
      'label:cost.centre,label:unset,input_tokens,output_tokens,cache_read_tokens,cache_write_tokens,cost_usd,operator_cost_usd,tenant_cost_usd,requests,unpriced_requests',
      `"'=1+1,""x""",,1000,0,0,0,1,0,1,1,0`,
      'red,,2000,0,0,0,6,5,1,2,0',
      '',
    ]);
  };
  await check();
  await tenon.platform.delete(`/admin/v1/tenants/${red.code}`);
  await check();
  expect(await report('to=2020-01')).toMatchObject({ data: [], total: { cost_usd: 0 } });
  for (const query of ['group_by=user', 'group_by=label', 'from=2020-01-15', 'from=2020-02&to=2020-01'])
    expect((await tenon.platform.request('GET', `/admin/v1/usage?${query}`)).status, query).toBe(400);
});
