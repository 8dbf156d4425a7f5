import {
  callModel,
  describeModel,
  embedTexts,
  listCatalogue,
  relayModel,
  TenonError,
} from '@tenon/contracts';
import { gate, providerKey, ScriptedProvider, steps, useSharedTenon, wordVector } from '@tenon/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { from, requestOf, useRouter } from './router-client.ts';

const tenon = useSharedTenon();
const router = useRouter(tenon);

const run = async (api, input = 'hello', session = {}) => api.ask(await api.session(session), input);
const sayModel = ({ body }) => body.model;
const withModels = (models, options) => tenon.tenant({ script: sayModel, provider: { models }, ...options });

/** `main:big` falls back to `spare:big`, which speaks Anthropic's protocol. */
async function withSpare(script, { spareScript = () => 'from the spare', ...provider } = {}) {
  const tenant = await tenon.tenant({ script, provider, model: { fallbacks: ['gone:big', 'spare:big'] } });
  const spare = tenon.provider.serve(spareScript);
  const models = { big: { fallbacks: ['main:big'] } };
  await tenant.admin.put('/v1/providers/spare', {
    protocol: 'anthropic',
    base_url: spare.url,
    api_key: providerKey,
    models,
  });
  return { ...tenant, spare };
}

describe('the catalogue', () => {
  test('a session’s model comes before its agent’s, and that before the tenant’s', async () => {
    const { admin, api } = await withModels({ big: {}, small: {}, own: {} });
    await admin.patch('/v1/settings', { models: { default: 'small' } });
    await admin.put('/v1/agents/plain', {});
    expect((await run(api, 'hi', { model: 'own' })).output).toBe('own');
    expect((await run(api)).output).toBe('big');
    expect((await run(api, 'hi', { agent: 'plain' })).output).toBe('small');
  });

  test('a role without a model falls to the next', async () => {
    const tenant = await withModels({ big: {}, small: {}, strict: {} });
    const judge = async () => (await router.ask(tenant, {}, { role: 'judge' })).model;
    expect(await judge()).toBe('main:big');
    await tenant.admin.patch('/v1/settings', { models: { fast: 'small' } });
    expect(await judge()).toBe('main:small');
    await tenant.admin.patch('/v1/settings', { models: { judge: 'strict' } });
    expect(await judge()).toBe('main:strict');
  });

  test('those who use an alias follow it to another model', async () => {
    const { admin, api } = await withModels({ big: { aliases: ['best'] }, newer: {} });
    expect((await admin.put('/v1/agents/default', { model: 'best' })).model).toBe('main:best');
    expect((await run(api)).output).toBe('big');
    const provider = await admin.get('/v1/providers/main');
    await admin.put('/v1/providers/main', { ...provider, models: { newer: { aliases: ['best'] } } });
    expect((await run(api)).output).toBe('newer');
  });

  test('a model is described with its window in tokens, and an unknown one is refused with the known ones', async () => {
    const { id, admin } = await withModels({
      big: { context: '200k', vision: true },
      vec: { kind: 'embedding' },
    });
    expect(await router.bus.call(describeModel, { tenant: id, model: null })).toMatchObject({
      ref: 'main:big',
      context: 200_000,
      vision: true,
    });
    const refusal = async (models) =>
      (await admin.request('PATCH', '/v1/settings', { models })).body.error.message;
    expect(await refusal({ fast: 'huge' })).toBe(
      'models.fast: there is no model "huge". The known ones are main:big, main:vec.',
    );
    expect(await refusal({ embedding: 'big' })).toBe('models.embedding: main:big is not an embedding model.');
  });

  test.each([
    ['agent', {}, 'no provider may be named "agent"'],
    ['p', { models: { a: { context: '0k' } } }, 'models.a.context'],
    ['p', { models: { a: {}, b: { aliases: ['a'] } } }, 'models.b.aliases'],
    ['p', { models: { a: { kind: 'embedding', fallbacks: ['b'] } } }, 'models.a.fallbacks'],
    ['p', { body: { max_tokens: 1 } }, 'body.max_tokens'],
    ['p', { headers: { Host: 'example.com' } }, 'headers.Host'],
    ['p', { headers: { 'X-Note': 'one\ntwo' } }, 'headers.X-Note'],
  ])('the provider %s with %o is refused', async (name, fields, cause) => {
    const { admin, model } = await tenon.tenant();
    const { status, body } = await admin.request('PUT', `/v1/providers/${name}`, {
      protocol: 'openai',
      base_url: model.url,
      ...fields,
    });
    expect([status, body.error.message]).toEqual([400, expect.stringContaining(cause)]);
  });

  test('extra headers are secrets and are sent with the extra fields, and a quiet call still streams', async () => {
    const tenant = await tenon.tenant({
      provider: { headers: { 'X-Team': 'team-token' }, body: { top_k: 1, seed: 1 } },
      model: { headers: { 'X-Pool': 'pool-token' }, body: { seed: 2 } },
    });
    await router.ask(tenant, {}, { quiet: true });
    expect(tenant.model.requests).toMatchObject([
      {
        headers: { 'x-team': 'team-token', 'x-pool': 'pool-token' },
        body: { top_k: 1, seed: 2, stream: true },
      },
    ]);
    expect(JSON.stringify(await tenant.admin.get('/v1/providers/main'))).not.toContain('-token');
  });

  test('a model without vision gets a notice in place of an image, and so does the client', async () => {
    const tenant = await tenon.tenant({ model: { vision: false } });
    const data = btoa('a picture');
    const messages = [{ role: 'user', parts: [{ type: 'image', media_type: 'image/png', data }] }];
    expect((await router.ask(tenant, { messages })).notices).toEqual([
      'main:big cannot see images, so 1 was left out.',
    ]);
    expect(tenant.model.requests[0].body.messages).toEqual([
      { role: 'user', content: expect.stringContaining('An image was left out') },
    ]);
  });

  test('a prompt that the server silently cut is pointed out', async () => {
    const script = ({ index }) => ({ text: 'ok', usage: { input: [2050, 9000][index], output: 1 } });
    const { api } = await tenon.tenant({ script });
    const noticesOf = async ({ session_id }) =>
      (await api.events(session_id, 'message.assistant'))[0].data.notices;
    const long = 'word '.repeat(8000);
    expect(await noticesOf(await run(api, long))).toEqual([
      expect.stringContaining('counted 2050 prompt tokens'),
    ]);
    expect(await noticesOf(await run(api, long))).toBeUndefined();
  });
});

describe('a failing provider', () => {
  test('hands a run to a fallback of the other protocol in the middle of a tool turn, and is then spared', async () => {
    const script = steps({ calls: [{ name: 'list_files', id: 'list:0' }] }, { status: 503 });
    const { api, admin, model, spare } = await withSpare(script, { max_attempts: 2 });
    expect((await run(api)).output).toBe('from the spare');
    expect(spare.requests).toMatchObject([{ results: [expect.any(String)] }]);
    expect((await run(api)).output).toBe('from the spare');
    expect(model.requests).toHaveLength(3);
    expect((await admin.get('/v1/usage?group_by=provider')).data).toMatchObject([
      { provider: 'main', requests: 3, output_tokens: 10 },
      { provider: 'spare', requests: 2, output_tokens: 20 },
    ]);
  });

  test('whose fallbacks fail too gives the cause for each', async () => {
    const spareScript = () => ({ status: 404, message: 'retired' });
    const { api } = await withSpare(() => ({ status: 403, message: 'wrong region' }), { spareScript });
    expect((await run(api)).error.message.split('\n')).toEqual([
      expect.stringMatching(/^main:big .* wrong region$/),
      expect.stringMatching(/^spare:big .* retired$/),
      expect.stringContaining('gone:big'),
    ]);
  });

  test('is tried again while it cools down, if the budget refuses its fallback', async () => {
    const tenant = await withModels(
      { big: { pricing: { input: 1 }, fallbacks: ['unpriced'] }, unpriced: {} },
      {
        script: ({ index }) => (index ? 'back' : { status: 404 }),
        tenant: { limits: { budget: { usd: 1, period: 'day' } } },
      },
    );
    await expect(router.ask(tenant)).rejects.toThrow(/HTTP 404.*main:unpriced has no pricing/s);
    expect((await router.ask(tenant)).model).toBe('main:big');
  });

  test.each([
    ['context_overflow', { status: 500, message: 'Context size has been exceeded.' }],
    ['context_overflow', { events: [{ error: { message: 'Range of input length should be [1, 8192]' } }] }],
    ['provider_error', { status: 400, message: 'no such field' }],
  ])('that blames the request is asked once, with no fallback (%s)', async (code, answer) => {
    const tenant = await withSpare(() => answer);
    await expect(router.ask(tenant)).rejects.toMatchObject({
      code,
      details: { model: 'main:big', status: 400 },
    });
    expect([tenant.model.requests.length, tenant.spare.requests.length]).toEqual([1, 0]);
  });

  test('that asks for two hours is left alone, and the error says until when', async () => {
    const tenant = await tenon.tenant({
      script: () => ({ status: 429, headers: { 'retry-after': '7200' } }),
    });
    for (let count = 0; count < 2; count++) {
      expect((await run(tenant.api)).error).toMatchObject({
        message: expect.stringMatching(/can be asked again at \d{4}-/),
        details: { status: 429, retry_after: expect.closeTo(7200, -3) },
      });
    }
    expect(tenant.model.requests).toHaveLength(1);
  });

  test('that asks for a short wait gets it, unless the run is cancelled', async () => {
    const times = [];
    const script = ({ index }) => {
      times.push(performance.now());
      return index === 1 ? 'ok' : { status: 429, headers: { 'retry-after': index ? '29' : '1' } };
    };
    const { api, admin } = await tenon.tenant({ script });
    expect((await run(api)).output).toBe('ok');
    expect(times[1] - times[0]).toBeGreaterThan(990);

    const { id } = await api.post(`/v1/sessions/${await api.session()}/runs`, { input: 'again' });
    await expect.poll(async () => (await admin.get('/v1/usage')).total.requests).toBe(3);
    await api.post(`/v1/runs/${id}/cancel`);
    expect((await api.settled(id)).status).toBe('cancelled');
    expect(times).toHaveLength(3);
  });

  const later = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const forever = function* (event) {
    for (let count = 0; count < 1500; count++) yield* [event, later(20)];
  };
  const delta = (content) => ({ choices: [{ delta: { content } }] });

  test.each([
    ['first_token_ms', () => gate()],
    ['first_token_ms', () => ({ events: forever(delta('')) })],
    ['idle_ms', () => ({ text: ['begun', gate()] })],
    ['total_ms', () => ({ events: forever(delta('more')) })],
  ])('is hung up on at %s, and charged an estimate', async (limit, script) => {
    const tenant = await tenon.tenant({ script, provider: { max_attempts: 1, timeouts: { [limit]: 2500 } } });
    await expect(router.ask(tenant)).rejects.toThrow(`2500 ms (timeouts.${limit})`);
    await expect.poll(() => tenant.model.requests[0]?.hungUp.aborted).toBe(true);
    expect((await tenant.admin.get('/v1/usage')).total.estimated_requests).toBe(1);
  });

  test('is not replaced once relayed output has gone out, but is before that, or for a client that can reset', async () => {
    const broken = () => ({ events: [delta('half')] });
    const collect = async (procedure, script) => {
      const chunks = [];
      const tenant = await withSpare(script, { max_attempts: 1 });
      const end = await router.bus
        .call(procedure, requestOf(tenant), { onChunk: (some) => chunks.push(...some) })
        .catch((error) => error);
      return [...new Set(chunks.map(({ type }) => type)), end instanceof TenonError ? end.code : end.model];
    };
    expect(await collect(relayModel, broken)).toEqual(['start', 'text', 'provider_error']);
    expect(await collect(relayModel, () => ({ status: 500 }))).toEqual(['start', 'text', 'spare:big']);
    expect(await collect(callModel, broken)).toEqual(['text', 'reset', 'spare:big']);
  });
});

test.each(['openai', 'anthropic'])(
  'a relay streams tool calls under the ids of its answer (%s)',
  async (protocol) => {
    const calls = [
      { name: 'a', input: { x: 1 } },
      { name: 'b', input: { y: 2 } },
    ];
    const tenant = await tenon.tenant({ protocol, script: () => ({ calls }) });
    const chunks = [];
    const { parts } = await router.bus.call(relayModel, requestOf(tenant), {
      onChunk: (some) => chunks.push(...some),
    });
    const streamed = chunks
      .filter(({ type }) => type === 'tool_call')
      .map(({ index, ...call }) => {
        const pieces = chunks.filter((chunk) => chunk.type === 'tool_arguments' && chunk.index === index);
        return { ...call, input: JSON.parse(pieces.map(({ text }) => text).join('')) };
      });
    expect(streamed).toMatchObject(calls);
    expect(parts).toEqual(streamed);
  },
);

describe('embedding', () => {
  const embedding = async (model) => {
    const tenant = await withModels({ big: {}, vec: { kind: 'embedding', ...model } });
    await tenant.admin.patch('/v1/settings', { models: { embedding: 'vec' } });
    return {
      ...tenant,
      embed: (texts) => router.bus.call(embedTexts, { ...from(tenant), model: null, texts }),
    };
  };

  test('goes in the model’s batches and width, and a batch that fails is repeated alone', async () => {
    const { embed, model } = await embedding({ batch_size: 2, dimensions: 8 });
    const { embedder } = model;
    model.embedder = (...args) => (model.embedded.length === 2 ? { status: 500 } : embedder(...args));
    const texts = ['one', 'two', 'three'];
    expect(await embed(texts)).toMatchObject({
      model: 'main:vec',
      vectors: texts.map((text) => wordVector(text, 8)),
      usage: { input_tokens: 4 },
    });
    expect(model.embedded).toEqual([['one', 'two'], ['three'], ['three']]);
  });

  test('refuses an empty text, too few vectors and the wrong width', async () => {
    const { embed, model } = await embedding({ dimensions: 8 });
    await expect(embed(['a', ''])).rejects.toThrow('input.1: an empty text');
    model.embedder = () => [[1, 0]];
    await expect(embed(['a', 'b'])).rejects.toThrow('1 vectors for 2 texts');
    await expect(embed(['a'])).rejects.toThrow('2 dimensions instead of 8');
  });
});

describe('a provider of the operator’s', () => {
  async function offer(tenants, script = () => 'from the operator', server = tenon.provider) {
    const endpoint = server.serve(script);
    const name = `house-${tenants[0].code}`;
    const path = `/admin/v1/providers/${name}`;
    const stored = await tenon.platform.put(path, {
      protocol: 'openai',
      base_url: endpoint.url,
      api_key: providerKey,
      headers: { 'X-Account': 'account-token' },
      models: { shared: { pricing: { input: 0, output: 10_000 } } },
      tenants: tenants.map(({ code }) => code),
    });
    return { endpoint, name, path, stored, model: `${name}:shared` };
  }

  test('serves the chosen tenants, bills each its own use, and can be withdrawn', async () => {
    const [a, b, other] = await Promise.all([tenon.tenant(), tenon.tenant(), tenon.tenant()]);
    await run(a.api);
    const { name, path, stored, model } = await offer([a, b]);
    for (const { api } of [a, a, b])
      expect((await run(api, 'hi', { model })).output).toBe('from the operator');
    await expect(router.ask(other, {}, { model })).rejects.toThrow('The known ones are main:big.');
    const billed = async ({ code }) =>
      (await tenon.platform.get(`/admin/v1/tenants/${code}/usage?provider=${name}`)).total.cost_usd;
    expect([await billed(a), await billed(b), await billed(other)]).toEqual([0.2, 0.1, 0]);

    // What GET shows can be sent back, and keeps the key.
    await tenon.platform.put(path, { ...stored, tenants: [b.code] });
    await expect(router.ask(a, {}, { model })).rejects.toThrow('there is no model');
    expect((await router.ask(b, {}, { model })).model).toBe(model);
    expect((await tenon.platform.request('DELETE', path, undefined, { 'if-match': '"1"' })).status).toBe(409);
    await tenon.platform.delete(path);
    await expect(router.ask(b, {}, { model })).rejects.toThrow('there is no model');
  });

  test('can be offered to all tenants, later ones too, but not to one that does not exist', async () => {
    const { path, stored, model } = await offer([await tenon.tenant()]);
    const { body } = await tenon.platform.request('PUT', path, { ...stored, tenants: ['nobody'] });
    expect(body.error.message).toBe('tenants: there is no tenant "nobody".');
    await tenon.platform.put(path, { ...stored, tenants: '*' });
    expect((await router.ask(await tenon.tenant(), {}, { model })).model).toBe(model);
    await tenon.platform.delete(path);
  });

  test('may be at a private address, which that does not open to the tenant’s own providers', async () => {
    const hidden = await ScriptedProvider.start();
    onTestFinished(() => hidden.close());
    const tenant = await tenon.tenant();
    const { model, endpoint } = await offer([tenant], undefined, hidden);
    expect((await router.ask(tenant, {}, { model })).model).toBe(model);
    await tenant.admin.put('/v1/providers/main', {
      protocol: 'openai',
      base_url: endpoint.url,
      models: { big: {} },
    });
    await expect(router.ask(tenant)).rejects.toMatchObject({ code: 'egress_refused' });
  });

  test('cannot be read, changed or made to show its key by a tenant', async () => {
    const tenant = await tenon.tenant();
    const echo = ({ headers, index }) => ({
      status: [400, 401][index],
      message: `${headers.authorization} ${headers['x-account']}`,
    });
    const { name, path, model, endpoint } = await offer([tenant], echo);
    const own = { protocol: 'openai', base_url: tenant.model.url };
    expect((await tenant.admin.request('PUT', `/v1/providers/${name}`, own)).status).toBe(409);
    expect((await tenant.admin.request('GET', `/v1/providers/${name}`)).status).toBe(404);
    expect((await tenant.admin.request('DELETE', `/v1/providers/${name}`)).status).toBe(404);

    const seen = JSON.stringify([
      await run(tenant.api, 'hi', { model }),
      await run(tenant.api, 'hi', { model }),
      await router.bus.call(listCatalogue, { tenant: tenant.id }),
      await tenant.admin.get('/v1/audit'),
      await tenon.platform.get(path),
      await tenon.sql(`select encode(sealed, 'escape') from provider_offers`),
    ]);
    expect(endpoint.requests).toHaveLength(2);
    expect(seen).toContain('provider.offer');
    expect(seen).not.toMatch(new RegExp(`${providerKey}|account-token`));
  });
});
