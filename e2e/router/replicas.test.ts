import { embedTexts } from '@tenon/contracts';
import { Api, gate, providerKey, testPort, useTenon } from '@tenon/testing';
import { Redis } from 'ioredis';
import { beforeAll, describe, expect, test } from 'vitest';
import { from, useRouter } from './router-client.ts';

const tenon = useTenon();
const router = useRouter(tenon);
let secondRouter;
let secondGateway;

beforeAll(async () => {
  const port = await testPort();
  secondGateway = `http://127.0.0.1:${port}`;
  [secondRouter] = await Promise.all([
    tenon.replica('model-router'),
    tenon.replica('gateway', { TENON_PORT: String(port) }),
  ]);
});

const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const elsewhere = (api) => new Api(secondGateway, api.key, api.user);
const totalOf = async ({ admin }) => (await admin.get('/v1/usage')).total;
const budgetOf = async ({ admin }) => (await admin.get('/v1/budgets')).data[0];
const count = async (table, { id }) =>
  (await tenon.sql(`select from ${table} where tenant_id = $1`, [id])).length;
const start = async (api) => api.post(`/v1/sessions/${await api.session()}/runs`, { input: 'hello' });

async function emptyValkey() {
  const valkey = new Redis(tenon.planeVariables('control').TENON_REDIS_URL);
  await valkey.flushall();
  valkey.disconnect();
}

test('200 calls at once never pass the budget, and their usage is what the provider reported', async () => {
  const answer = gate();
  const reported = [];
  const script = async ({ index, body }) => {
    await answer;
    // Most use all that they may, so that the budget has no slack to hide an excess in.
    const usage = {
      input: 3 + (index % 5),
      cached: index % 3,
      output: body.max_tokens - (index % 4 ? 0 : 300),
    };
    reported.push(usage);
    return { text: 'ok', usage };
  };
  const tenant = await tenon.tenant({
    script,
    model: { pricing: { input: 0.3, output: 15, cache_read: 0.03 } },
    tenant: { limits: { budget: { usd: 1, period: 'month' } } },
  });
  const refusals = [];
  const call = () => router.ask(tenant, { max_output_tokens: 1000 }).catch(({ code }) => refusals.push(code));

  // First with every hold open at once, and then with reservations racing settlements.
  const held = times(200, call);
  await expect.poll(() => refusals.length + tenant.model.requests.length).toBe(200);
  expect(tenant.model.requests).toHaveLength(66);
  answer.open();
  await Promise.all([...held, ...times(200, call)]);
  await Promise.all(times(20, call));

  const sum = (field) => reported.reduce((total, usage) => total + usage[field], 0);
  const nanos = sum('input') * 300 + sum('cached') * 30 + sum('output') * 15_000;
  expect(reported.length).toBeGreaterThan(66);
  expect(nanos).toBeLessThanOrEqual(1e9);
  expect(new Set(refusals)).toEqual(new Set(['budget_exceeded']));
  expect(await totalOf(tenant)).toMatchObject({
    requests: reported.length,
    input_tokens: sum('input'),
    cache_read_tokens: sum('cached'),
    output_tokens: sum('output'),
    cost_usd: nanos / 1e9,
    estimated_requests: 0,
  });
  expect(await budgetOf(tenant)).toMatchObject({ spent_usd: nanos / 1e9, held_usd: 0 });
  const { data } = await tenant.admin.get('/v1/audit');
  expect(data.filter(({ action }) => action === 'budget.threshold')).toHaveLength(1);
});

describe('a limit on concurrency', () => {
  test('holds over replicas and tenants, also when Valkey is emptied', async () => {
    const first = gate();
    let [active, most] = [0, 0];
    const endpoint = tenon.provider.serve(async () => {
      most = Math.max(most, ++active);
      await first;
      await new Promise((resolve) => setTimeout(resolve, 5));
      active--;
      return 'ok';
    });
    const tenants = await Promise.all([tenon.tenant(), tenon.tenant()]);
    await tenon.platform.put('/admin/v1/providers/gpu', {
      protocol: 'openai',
      base_url: endpoint.url,
      api_key: providerKey,
      max_concurrency: 1,
      models: { local: {} },
      tenants: tenants.map(({ code }) => code),
    });
    const ask = (index) => router.ask(tenants[index % 2], {}, { model: 'gpu:local' });
    const calls = times(10, ask);
    await expect.poll(() => active).toBe(1);
    await emptyValkey();
    calls.push(...times(10, ask));
    await expect.poll(() => count('provider_slots', tenants[1])).toBe(10);
    first.open();
    await Promise.all(calls);
    expect([endpoint.requests.length, most]).toEqual([20, 1]);
  });

  test('sends a call that has queued too long to its fallback, and forgets one that is cancelled', async () => {
    const answer = gate();
    const models = { big: {}, hasty: { timeouts: { queue_ms: 50 }, fallbacks: ['spare:big'] } };
    const tenant = await tenon.tenant({
      script: () => answer.then(() => 'ok'),
      provider: { max_concurrency: 1, models },
    });
    const spare = {
      protocol: 'openai',
      base_url: tenon.provider.serve(() => 'ok').url,
      api_key: providerKey,
    };
    await tenant.admin.put('/v1/providers/spare', { ...spare, models: { big: {} } });
    const holder = router.ask(tenant);
    await expect.poll(() => tenant.model.requests.length).toBe(1);
    expect((await router.ask(tenant, {}, { model: 'hasty' })).model).toBe('spare:big');

    const { id } = await start(tenant.api);
    await expect.poll(() => count('provider_slots', tenant)).toBe(2);
    await tenant.api.post(`/v1/runs/${id}/cancel`);
    await expect.poll(() => count('provider_slots', tenant)).toBe(1);
    answer.open();
    await holder;
    expect(tenant.model.requests).toHaveLength(1);
  });
});

// The counts are exact only if a burst ends before the limit has refilled by one.
describe('a rate limit', { retry: 2 }, () => {
  const statuses = async (api, length) => {
    const answers = await Promise.all(
      times(length, (index) => (index % 2 ? api : elsewhere(api)).request('GET', '/v1/me')),
    );
    return answers.filter(({ status }) => status === 200).length;
  };
  const limited = async (limits) => {
    const code = `rated-${crypto.randomUUID()}`;
    await tenon.platform.put(`/admin/v1/tenants/${code}`, { limits });
    return async (spec) =>
      new Api(tenon.url, (await tenon.platform.post(`/admin/v1/tenants/${code}/keys`, spec)).key);
  };

  test('of a tenant is shared by the gateways, and says when to come back', async () => {
    const api = await (await limited({ requests_per_minute: 10 }))({ role: 'service' });
    expect(await statuses(api, 30)).toBe(10);
    const { status, headers, body } = await api.request('GET', '/v1/me');
    expect([status, body.error.code]).toEqual([429, 'rate_limited']);
    expect(Number(headers.get('retry-after'))).toBeGreaterThan(1);
    expect(await statuses((await tenon.tenant()).api, 30)).toBe(30);
  });

  test('of a user or a key stops that one without using up the tenant’s', async () => {
    const keyFor = await limited({ requests_per_minute: 20 });
    const admin = await keyFor({ role: 'admin' });
    await admin.put('/v1/users/ann', { limits: { requests_per_minute: 3 } });
    await admin.patch('/v1/settings', { user_limits: { requests_per_minute: 2 } });
    const api = await keyFor({ role: 'service' });
    expect(await statuses(api.as('ann'), 20)).toBe(3);
    expect(await statuses(api.as('new'), 20)).toBe(2);
    expect(await statuses(await keyFor({ role: 'service', requests_per_minute: 4 }), 20)).toBe(4);
    expect(await statuses(api, 20)).toBe(20 - 2 - 3 - 2 - 4);
  });
});

describe('on every gateway', () => {
  async function streaming() {
    const tenant = await tenon.tenant({ script: () => ({ text: ['begun', gate()] }) });
    const { id, key } = await tenant.admin.post('/v1/keys', { role: 'service' });
    const api = new Api(tenon.url, key);
    const apis = [api, elsewhere(api)];
    const streams = await Promise.all(
      apis.map(async (at) =>
        at.stream(`/v1/sessions/${await at.session()}/runs`, { input: 'hi', stream: true }),
      ),
    );
    const socket = await elsewhere(api).socket();
    await Promise.all([socket.until('result'), ...streams.map((stream) => stream.until('message.delta'))]);
    const statuses = () => Promise.all(apis.map(async (at) => (await at.request('GET', '/v1/me')).status));
    return {
      tenant,
      id,
      statuses,
      allEnded: () => Promise.all([...streams, socket].map((open) => open.untilEnded())),
    };
  }

  test('revoking a key ends its streams and refuses its requests', async () => {
    const { tenant, id, statuses, allEnded } = await streaming();
    await tenant.admin.delete(`/v1/keys/${id}`);
    await allEnded();
    expect(await statuses()).toEqual([401, 401]);
  });

  test('suspending a tenant ends its streams and its model calls', async () => {
    const { tenant, statuses, allEnded } = await streaming();
    await tenon.platform.put(`/admin/v1/tenants/${tenant.code}`, { status: 'suspended' });
    await allEnded();
    expect(await statuses()).toEqual([403, 403]);
    await expect.poll(() => tenant.model.requests.map(({ hungUp }) => hungUp.aborted)).toEqual([true, true]);
    await expect(router.ask(tenant)).rejects.toThrow('This tenant is suspended.');
    await expect(router.bus.call(embedTexts, { ...from(tenant), model: null, texts: ['a'] })).rejects.toThrow(
      'suspended',
    );
    await tenon.platform.put(`/admin/v1/tenants/${tenant.code}`, {});
    expect(
      await router.bus
        .call(embedTexts, { ...from(tenant), model: null, texts: ['a'] })
        .catch(({ code }) => code),
    ).toBe('no_model');
  });
});

test('one tenant’s 500 queued runs do not delay another’s', async () => {
  const [busy, other] = await Promise.all([tenon.tenant({ script: () => gate() }), tenon.tenant()]);
  await Promise.all(
    times(12, async () => {
      for (let made = 0; made < 47; made++) await start(busy.api);
    }),
  );
  const queued = async () =>
    (await tenon.sql(`select from runs where tenant_id = $1 and status = 'queued'`, [busy.id])).length;
  await expect.poll(queued).toBe(500);

  // It has been claimed by the time that it is accepted, so it never joins the queue.
  const accepted = await start(other.api);
  expect(accepted.status).toBe('running');
  expect((await other.api.settled(accepted.id)).status).toBe('completed');
  expect(await queued()).toBe(500);
  await tenon.platform.put(`/admin/v1/tenants/${busy.code}`, { status: 'suspended' });
});

test('the calls of a router that crashes are charged an estimate, and leave no hold or slot', async () => {
  const answer = gate();
  const options = {
    script: () => ({ text: ['begun', answer] }),
    model: { pricing: { input: 0, output: 1000 } },
  };
  const budgeted = await tenon.tenant({
    ...options,
    provider: { max_concurrency: 100 },
    tenant: { limits: { budget: { usd: 10, period: 'day' } } },
  });
  const unlimited = await tenon.tenant(options);
  const calls = [budgeted, unlimited].map((tenant) =>
    Promise.allSettled(times(30, () => router.ask(tenant, { max_output_tokens: 100 }))),
  );
  const holds = async () => [await count('budget_holds', budgeted), await count('budget_holds', unlimited)];
  await expect.poll(holds).toEqual([30, 30]);
  await expect.poll(() => budgeted.model.requests.length).toBe(30);
  await secondRouter.stop('SIGKILL');

  // The other router's calls outlive a hold's term, and must be left alone.
  await expect.poll(async () => (await totalOf(budgeted)).requests).toBeGreaterThan(0);
  answer.open();
  const lost = (await Promise.all(calls)).map(
    (all) => all.filter(({ status }) => status === 'rejected').length,
  );
  await expect.poll(holds).toEqual([0, 0]);
  for (const [index, tenant] of [budgeted, unlimited].entries()) {
    expect(lost[index]).toBeGreaterThan(0);
    expect(lost[index]).toBeLessThan(30);
    const output_tokens = lost[index] * 100 + (30 - lost[index]) * 10;
    expect(await totalOf(tenant)).toMatchObject({
      requests: 30,
      estimated_requests: lost[index],
      output_tokens,
    });
  }
  const slotsAfterCall = () =>
    router.ask(budgeted, { max_output_tokens: 100 }).then(() => count('provider_slots', budgeted));
  await expect.poll(slotsAfterCall, { interval: 500 }).toBe(0);
});
