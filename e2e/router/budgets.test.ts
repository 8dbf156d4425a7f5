import { callModel, embedTexts } from '@tenon/contracts';
import { Api, gate, providerKey, sql, useSharedTenon } from '@tenon/testing';
import { describe, expect, test } from 'vitest';
import { from, requestOf, useRouter } from './router-client.ts';

const tenon = useSharedTenon();
const router = useRouter(tenon);

// Input is free, so a call holds exactly its output cap, at a cent for each token.
const centAToken = { pricing: { input: 0, output: 10_000 } };
const daily = (usd, more) => ({ usd, period: 'day', ...more });
const budgeted = (budget, options) =>
  tenon.tenant({
    model: centAToken,
    agent: { limits: { max_output_tokens: 10 } },
    tenant: { limits: { budget } },
    ...options,
  });
const run = async (api, input = 'hello') => api.ask(await api.session(), input);
const budgetsOf = async (api, query = '') => (await api.get(`/v1/budgets${query}`)).data;
const totalOf = async ({ admin }) => (await admin.get('/v1/usage')).total;

describe('a budget', () => {
  test('lets runs through until the next one could exceed it', async () => {
    const tenant = await budgeted(daily(0.25));
    expect((await run(tenant.api)).status).toBe('completed');
    expect((await run(tenant.api)).status).toBe('completed');
    expect(await run(tenant.api)).toMatchObject({
      status: 'failed',
      error: {
        code: 'budget_exceeded',
        message: expect.stringContaining("the tenant's budget of $0.25 a day: $0.2 is spent"),
        details: { of: 'tenant', spent_usd: 0.2, held_usd: 0, needed_usd: 0.1 },
      },
    });
    expect(tenant.model.requests).toHaveLength(2);
  });

  test('shows what is held apart from what is spent, and frees what was not used', async () => {
    const answer = gate();
    const script = () => answer.then(() => ({ text: 'ok', usage: { input: 5, output: 3 } }));
    const tenant = await budgeted(daily(0.15), { script });
    const first = run(tenant.api);
    await expect.poll(() => budgetsOf(tenant.admin)).toMatchObject([{ spent_usd: 0, held_usd: 0.1 }]);
    expect((await run(tenant.api)).error.code).toBe('budget_exceeded');
    answer.open();
    await first;
    expect(await budgetsOf(tenant.admin)).toMatchObject([{ limit_usd: 0.15, spent_usd: 0.03, held_usd: 0 }]);
    expect((await run(tenant.api)).status).toBe('completed');
  });

  test('counts what its period cost before it was set, and binds a run that is under way', async () => {
    const tenant = await budgeted(undefined);
    tenant.model.script = async () => {
      await tenon.platform.put(`/admin/v1/tenants/${tenant.code}`, { limits: { budget: daily(0.15) } });
      return { calls: [{ name: 'list_files' }] };
    };
    expect((await run(tenant.api)).error).toMatchObject({
      code: 'budget_exceeded',
      details: { spent_usd: 0.1 },
    });
    expect(tenant.model.requests).toHaveLength(1);
  });

  test('starts again with a new period', async () => {
    const tenant = await budgeted(daily(0.1));
    await run(tenant.api);
    expect((await run(tenant.api)).status).toBe('failed');
    await tenon.sql(`update usage_records set at = at - interval '1 day' where tenant_id = $1`, [tenant.id]);
    await tenon.sql(
      `update budget_spending set starts_at = starts_at - interval '1 day' where tenant_id = $1`,
      [tenant.id],
    );
    expect((await run(tenant.api)).status).toBe('completed');
    expect((await run(tenant.api)).status).toBe('failed');
  });

  test('of a user or a key binds only that one, and the default binds a first-time user', async () => {
    const { admin, api } = await budgeted(undefined);
    await admin.put('/v1/users/ann', { limits: { budget: daily(0.2) } });
    const { id, key } = await admin.post('/v1/keys', { role: 'service', budget: daily(0.1) });
    await admin.patch('/v1/settings', { user_limits: { budget: daily(0.1) } });
    const outcomes = async (caller) => {
      const runs = await Promise.all([1, 2, 3].map(() => run(caller)));
      return runs.map(({ error }): string => error?.details.of ?? 'ok').toSorted();
    };
    expect(await outcomes(api.as('ann'))).toEqual(['ok', 'ok', 'user']);
    expect(await outcomes(api.as('new'))).toEqual(['ok', 'user', 'user']);
    expect(await outcomes(new Api(tenon.url, key))).toEqual(['key', 'key', 'ok']);
    expect(await outcomes(api)).toEqual(['ok', 'ok', 'ok']);

    expect(await budgetsOf(admin, `?user=ann&key=${id}`)).toMatchObject([
      { of: 'key', id, spent_usd: 0.1 },
      { of: 'user', id: 'ann', spent_usd: 0.2 },
    ]);
    expect((await api.as('new').request('GET', '/v1/budgets?user=ann')).status).toBe(403);
  });

  test('of a key alone is noticed by a router that has already served the tenant', async () => {
    const { admin, api } = await budgeted(undefined);
    await run(api);
    const { key } = await admin.post('/v1/keys', { role: 'service', budget: daily(0) });
    expect((await run(new Api(tenon.url, key))).error.code).toBe('budget_exceeded');
  });

  test('announces 80% once, in the audit and to subscriptions', async () => {
    const tenant = await budgeted(daily(0.5));
    await tenant.admin.put('/v1/subscriptions/ops', { url: tenant.model.url, events: ['budget.*'] });
    const warnings = async () =>
      (await tenant.admin.get('/v1/audit')).data.filter(({ action }) => action === 'budget.threshold');
    for (let count = 0; count < 3; count++) await run(tenant.api);
    expect(await warnings()).toEqual([]);
    await run(tenant.api);
    await run(tenant.api);
    expect(await warnings()).toMatchObject([
      { target: 'tenant', details: { spent_usd: 0.4, limit_usd: 0.5 } },
    ]);
    const { data } = await tenant.admin.get('/v1/deliveries');
    expect(data).toMatchObject([
      { event: 'budget.threshold', body: { data: { of: 'tenant', spent_usd: 0.4 } } },
    ]);
  });

  test.each([
    ['a model', {}, {}, 'main:big has no pricing'],
    ['a search', { ...centAToken, search: true }, {}, 'pricing.search'],
    ['a faster tier', centAToken, { fields: { service_tier: 'priority' } }, 'the field service_tier'],
    [
      'a provider’s tool',
      centAToken,
      { verbatim: { tools: [{ type: 'x_search', function: { name: 'x' } }] } },
      'x_search',
    ],
  ])('refuses %s that cannot be priced, unless it allows that', async (_, model, passed, cause) => {
    const tenant = await budgeted(daily(1), { model });
    const prompt = { max_output_tokens: 10, passthrough: { protocol: 'openai', ...passed } };
    await expect(router.ask(tenant, prompt)).rejects.toMatchObject({
      code: 'budget_exceeded',
      message: expect.stringContaining(cause),
    });
    expect(tenant.model.requests).toEqual([]);
    const budget = daily(1, { allow_unpriced: true });
    await tenon.platform.put(`/admin/v1/tenants/${tenant.code}`, { limits: { budget } });
    await router.ask(tenant, prompt);
    expect(await totalOf(tenant)).toMatchObject({ requests: 1, unpriced_requests: 1 });
  });

  test('covers embeddings', async () => {
    const models = { big: {}, vec: { kind: 'embedding', pricing: { input: 10_000 } } };
    const tenant = await budgeted(daily(0.5), { provider: { models } });
    const embed = (text) => router.bus.call(embedTexts, { ...from(tenant), model: 'vec', texts: [text] });
    expect((await embed('twelve bytes')).usage).toMatchObject({ input_tokens: 3, cost_usd: 0.03 });
    await expect(embed('x'.repeat(50))).rejects.toMatchObject({ code: 'budget_exceeded' });
    expect((await tenant.admin.get('/v1/usage?group_by=purpose')).data).toMatchObject([
      { purpose: 'embedding', cost_usd: 0.03 },
    ]);
  });

  test.each([daily(1), undefined])(
    'does not keep a call outside a run from the latest configuration (%o)',
    async (budget) => {
      const tenant = await budgeted(budget);
      const moved = tenon.provider.serve(() => 'moved');
      const put = (models) =>
        tenant.admin.put('/v1/providers/main', {
          protocol: 'openai',
          base_url: moved.url,
          api_key: providerKey,
          models,
        });
      const prompt = { max_output_tokens: 10 };
      await router.ask(tenant, prompt);
      await put({ big: centAToken });
      expect((await router.ask(tenant, prompt)).parts).toEqual([{ type: 'text', text: 'moved' }]);
      await put({ added: centAToken });
      expect((await router.ask(tenant, prompt, { model: 'added' })).model).toBe('main:added');
    },
  );
});

describe('an attempt', () => {
  const pricing = { input: 3, output: 15, cache_read: 0.3 };

  test('that is cancelled leaves no hold, and is charged an estimate', async () => {
    const script = () => ({ text: ['four words of answer', gate()] });
    const tenant = await budgeted(daily(1), { script, model: { pricing } });
    const calls = Array.from({ length: 20 }, () => {
      const stop = new AbortController();
      const options = { signal: stop.signal, onChunk: () => stop.abort() };
      return router.bus.call(callModel, requestOf(tenant, { max_output_tokens: 100 }), options);
    });
    await Promise.allSettled(calls);
    await expect
      .poll(() => totalOf(tenant))
      .toMatchObject({ requests: 20, estimated_requests: 20, output_tokens: 100 });
    const { cost_usd, estimated_cost_usd, input_tokens } = await totalOf(tenant);
    expect(input_tokens).toBeGreaterThan(0);
    expect(estimated_cost_usd).toBe(cost_usd);
    expect(await budgetsOf(tenant.admin)).toMatchObject([{ held_usd: 0, spent_usd: cost_usd }]);
  });

  // One transaction, so that the router cannot renew a hold in between.
  const giveUpHolds = ({ id }) =>
    sql(
      tenon.postgres.service,
      `select enter_scope('${id}', '{}');
       update budget_holds set expires_at = now() - interval '1 second';
       select settle_lost(id, 'aud_unused') from budget_holds`,
    );

  test('that was given up for lost stays charged in full, if its router never read the end', async () => {
    const cut = gate();
    const script = () => ({ text: ['ok', cut.then(() => Promise.reject(new Error('cut off')))] });
    const tenant = await budgeted(daily(1), { script, provider: { max_attempts: 1 } });
    const call = router.ask(tenant, { max_output_tokens: 10 });
    await expect.poll(() => tenant.model.requests.length).toBe(1);
    await giveUpHolds(tenant);
    cut.open();
    await expect(call).rejects.toMatchObject({ code: 'provider_error' });
    expect(await totalOf(tenant)).toMatchObject({ requests: 1, cost_usd: 0.1 });
  });

  test('that was given up for lost is charged once, at what it really cost, if its router was only slow', async () => {
    const answer = gate();
    const script = () => answer.then(() => ({ text: 'ok', usage: { input: 5, output: 3 } }));
    const tenant = await budgeted(daily(1), { script });
    const call = router.ask(tenant, { max_output_tokens: 10 });
    await expect.poll(() => tenant.model.requests.length).toBe(1);
    await giveUpHolds(tenant);
    expect(await budgetsOf(tenant.admin)).toMatchObject([{ spent_usd: 0.1, held_usd: 0 }]);
    answer.open();
    await call;
    expect(await totalOf(tenant)).toMatchObject({ requests: 1, estimated_requests: 0, cost_usd: 0.03 });
    await expect(router.ask(tenant, { max_output_tokens: 98 })).rejects.toMatchObject({
      details: { spent_usd: 0.03 },
    });
  });

  test('that was given up for lost is charged for what arrived, if its provider counts nothing', async () => {
    const answer = gate();
    const script = () => answer.then(() => ({ text: 'ok', usage: { input: 0, output: 0 } }));
    const tenant = await budgeted(daily(1), { script });
    const call = router.ask(tenant, { max_output_tokens: 10 });
    await expect.poll(() => tenant.model.requests.length).toBe(1);
    await giveUpHolds(tenant);
    answer.open();
    await call;
    expect(await totalOf(tenant)).toMatchObject({ requests: 1, estimated_requests: 1, cost_usd: 0.01 });
  });

  test('is charged for the searches that the provider made', async () => {
    const usage = { input_tokens: 10, output_tokens: 1, server_tool_use: { web_search_requests: 2 } };
    const script = () => ({ events: [{ type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage }] });
    const model = { search: true, context: '8k', pricing: { input: 0, search: 10 } };
    const tenant = await budgeted(daily(0.06), { protocol: 'anthropic', script, model });
    expect((await router.ask(tenant)).usage.cost_usd).toBe(0.02);
    await expect(router.ask(tenant)).rejects.toMatchObject({ details: { needed_usd: 0.05 } });
  });

  test('is free if it was refused, and estimated if its stream broke or had no usage', async () => {
    const delta = { choices: [{ delta: { content: 'eight ch' } }] };
    const answers = [{ status: 429 }, { events: [delta] }, { events: [delta, '[DONE]'] }];
    const tenant = await budgeted(daily(1), { script: ({ index }) => answers[index], model: { pricing } });
    expect((await run(tenant.api)).output).toBe('eight ch');
    const rows = await tenon.sql(
      'select outcome, estimated, output_tokens, cost_nanos > 0 as charged from usage_records where tenant_id = $1 order by id',
      [tenant.id],
    );
    expect(rows).toEqual([
      { outcome: 'failed', estimated: false, output_tokens: 0, charged: false },
      { outcome: 'failed', estimated: true, output_tokens: 2, charged: true },
      { outcome: 'completed', estimated: true, output_tokens: 2, charged: true },
    ]);
  });

  test.each(['openai', 'anthropic'])(
    'has its cached tokens counted once, at their own price (%s)',
    async (protocol) => {
      const script = () => ({ text: 'ok', usage: { input: 100, cached: 900, output: 10 } });
      const tenant = await tenon.tenant({ protocol, script, model: { pricing } });
      const expected = { input_tokens: 100, cache_read_tokens: 900, output_tokens: 10, cost_usd: 0.00072 };
      expect((await run(tenant.api)).usage).toMatchObject(expected);
      expect(await totalOf(tenant)).toMatchObject({ ...expected, estimated_requests: 0 });
    },
  );
});

describe('a usage report', () => {
  test('groups and filters, at the prices of the time of each call', async () => {
    const tenant = await tenon.tenant({ model: centAToken });
    const { admin, api } = tenant;
    await run(api.as('ann'));
    await run(api);
    const provider = await admin.get('/v1/providers/main');
    await admin.put('/v1/providers/main', {
      ...provider,
      models: { big: { pricing: { input: 0, output: 20_000 } } },
    });
    await run(api.as('ann'));

    const report = async (query) => (await admin.get(`/v1/usage?${query}`)).data;
    const today = new Date().toISOString().slice(0, 10);
    expect(await report('group_by=user')).toMatchObject([
      { user: 'ann', requests: 2, cost_usd: 0.3 },
      { user: null, requests: 1, cost_usd: 0.1 },
    ]);
    expect(await report('')).toMatchObject([
      { model: 'main:big', input_tokens: 60, output_tokens: 30, cost_usd: 0.4 },
    ]);
    expect(await report('group_by=agent&user=ann')).toMatchObject([{ agent: 'default', cost_usd: 0.3 }]);
    expect(await report('group_by=key')).toMatchObject([{ key: expect.stringMatching(/^key_/) }]);
    expect(await report(`group_by=day&from=${today}`)).toMatchObject([{ day: today, requests: 3 }]);
    expect(await admin.get(`/v1/usage?to=${today}T00:00:00Z`)).toMatchObject({
      data: [],
      total: { cost_usd: 0 },
    });
    expect((await tenon.platform.get(`/admin/v1/tenants/${tenant.code}/usage`)).total.cost_usd).toBe(0.4);
    expect((await totalOf(await tenon.tenant())).requests).toBe(0);
  });

  test.each(['group_by=colour', 'from=yesterday', 'from=2027-02-30', 'from=2027-02-01&to=2027-01-01'])(
    'refuses %s',
    async (query) => {
      const { admin } = await tenon.tenant();
      expect((await admin.request('GET', `/v1/usage?${query}`)).status).toBe(400);
    },
  );

  test('as CSV keeps users’ text as text', async () => {
    const { admin, api } = await tenon.tenant({ model: { pricing: { input: 0, output: 0.01 } } });
    for (const user of ['=1+1', '@SUM(A1)', 'a;=2', 'say "hi", Ann']) await run(api.as(user));
    const { body, headers } = await admin.request('GET', '/v1/usage?group_by=user', undefined, {
      accept: 'text/csv',
    });
    expect(headers.get('content-type')).toBe('text/csv; charset=utf-8');
    const [head, ...rows] = body.trim().split('\r\n');
    expect(head).toMatch(/^user,input_tokens,output_tokens,cache_read_tokens,cache_write_tokens,cost_usd,/);
    const sums = ',20,10,0,0,0.000000100,1,0,0,0';
    expect(rows.toSorted()).toEqual(
      [`"a;=2"`, `"say ""hi"", Ann"`, `'=1+1`, `'@SUM(A1)`].map((user) => user + sums),
    );
    expect(await admin.get('/v1/usage?group_by=user&format=csv')).toBe(body);
  });
});
