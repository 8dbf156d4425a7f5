import { Api, gate, steps, useSharedTenon } from '@tenon/testing';
import { beforeAll, describe, expect, test } from 'vitest';
import { citySchema, doors, failureOf, png, said } from './clients.ts';

const tenon = useSharedTenon();
const streamed = doors.filter(({ streams }) => streams);
const faultOf = (error) => error.error.error ?? error.error;

describe.each(['openai', 'anthropic'])('from a provider of the %s protocol', (protocol) => {
  let tenant;
  beforeAll(async () => {
    tenant = await tenon.tenant({ protocol, model: { pricing: { input: 1, output: 2 } } });
  });
  const answerWith = (...answers) => (tenant.model.script = steps(...answers));
  const lastAsked = () => tenant.model.requests.at(-1);

  describe.each(doors)('$name', (door) => {
    const ask = (fields, options) => door.ask(tenant.api, { messages: said('Hi'), ...fields }, options);

    test('gives the text and the usage, and passes on the system prompt and sampling', async () => {
      answerWith({ text: 'Grüße, 世界 🌍 "ok"\n\ndata: x', usage: { input: 20, cached: 100, output: 7 } });
      const heard = await ask({ system: 'Be brief.', extra: { temperature: 0.25 } });
      expect(heard).toMatchObject({
        text: 'Grüße, 世界 🌍 "ok"\n\ndata: x',
        stop: 'end',
        tokens: [120, 100, 7],
      });
      expect(heard.raw.model).toBe('main:big');
      expect(lastAsked()).toMatchObject({
        system: 'Be brief.',
        input: 'Hi',
        body: { model: 'big', temperature: 0.25 },
      });
    });

    test('runs a round of parallel tool calls, and the model gets its reasoning back', async () => {
      const calls = ['Oslo', '東京'].map((city) => ({ name: 'weather', input: { city } }));
      answerWith({ reasoning: 'Two cities.', text: 'Looking.', calls }, ({ results }) =>
        results.join(' and '),
      );
      const first = await ask({ tools: true });
      expect(first).toMatchObject({ text: 'Looking.', calls, stop: 'tools' });
      expect(lastAsked().tools).toEqual(['weather']);

      const results = door.results(
        first.calls.map(({ id, input }) => ({ id, text: `rain in ${input.city}` })),
      );
      const second = await ask({ tools: true, messages: [...said('Hi'), ...first.echo, ...results] });
      expect(second.text).toBe('rain in Oslo and rain in 東京');
      // The provider has checked the signature.
      const echoed = lastAsked().body.messages[1];
      expect(protocol === 'openai' ? echoed.reasoning_content : echoed.content[0].thinking).toBe(
        'Two cities.',
      );
    });

    test('gives a call with no arguments an empty object, and a repeated id a new one', async () => {
      const call = { name: 'weather', id: 'call_0', arguments: '' };
      answerWith({ calls: [call] });
      const first = await ask({ tools: true });
      const results = door.results([{ id: 'call_0', text: 'rain' }]);
      const second = await ask({ tools: true, messages: [...said('Hi'), ...first.echo, ...results] });
      expect(first.calls).toEqual([{ id: 'call_0', name: 'weather', input: {} }]);
      expect(second.calls).toEqual([
        { id: expect.not.stringMatching(/^call_0$/), name: 'weather', input: {} },
      ]);
    });

    test('says so when the output cap cuts off text or a tool call', async () => {
      answerWith({ text: 'Once upon', stop: 'length' });
      expect(await ask()).toMatchObject({ text: 'Once upon', stop: 'length' });
      answerWith({ calls: [{ name: 'weather', arguments: '{"city": "Os' }], stop: 'length' });
      expect((await ask({ tools: true })).stop).toBe('length');
    });

    test.each([`data:image/png;base64,${png}`, 'https://images.invalid/a.png'])(
      'sends image %#',
      async (url) => {
        answerWith('A dot.');
        await ask({ messages: [door.image('What is it?', url)] });
        const inline = { type: 'base64', media_type: 'image/png', data: png };
        expect(lastAsked().body.messages[0].content[1]).toMatchObject(
          protocol === 'openai'
            ? { image_url: { url } }
            : { source: url.includes(png) ? inline : { type: 'url', url } },
        );
      },
    );

    test('asks for structured output in the provider’s shape', async () => {
      answerWith('{"city": "Oslo"}');
      expect(JSON.parse((await ask({ json: true })).text)).toEqual({ city: 'Oslo' });
      const { response_format, output_config } = lastAsked().body;
      expect((protocol === 'openai' ? response_format.json_schema : output_config.format).schema).toEqual(
        citySchema,
      );
    });

    test('passes an unknown field to a provider of its own protocol only', async () => {
      answerWith('ok');
      await ask({ extra: { mirostat: { tau: 5 } } });
      const same = door.name.startsWith('messages') === (protocol === 'anthropic');
      expect(lastAsked().body.mirostat).toEqual(same ? { tau: 5 } : undefined);
    });

    test('cancels the provider’s call when the client leaves', async () => {
      const [started, leave] = [gate(), new AbortController()];
      answerWith(() => (started.open(), { text: ['Hello', gate()] }));
      const failure = failureOf(ask({ signal: leave.signal }));
      await started;
      leave.abort();
      expect(await failure).toBeInstanceOf(door.sdk.APIUserAbortError);
      await expect.poll(() => lastAsked().hungUp.aborted).toBe(true);
    });
  });

  test.each(streamed)('$name gives text before the answer has ended', async (door) => {
    const firstSeen = gate();
    answerWith({ text: ['Hello', firstSeen, ' there'] });
    const pieces = [];
    await door.ask(tenant.api, {
      messages: said('Hi'),
      onText: (text) => (pieces.push(text), firstSeen.open()),
    });
    expect(pieces).toEqual(['Hello', ' there']);
  });
});

describe.each(doors)('failures of $name', (door) => {
  const ask = (api, fields, options) =>
    failureOf(door.ask(api, { messages: said('Hi'), ...fields }, options));

  test('are the SDK’s own error classes', async () => {
    const { api, admin, model } = await tenon.tenant({ provider: { max_attempts: 1 } });
    const auditor = new Api(tenon.url, (await admin.post('/v1/keys', { role: 'auditor' })).key);
    expect(await ask(new Api(tenon.url, 'wrong'))).toBeInstanceOf(door.sdk.AuthenticationError);
    expect(await ask(auditor)).toBeInstanceOf(door.sdk.PermissionDeniedError);

    const unknown = await ask(api, { model: 'main:huge' });
    expect(unknown).toBeInstanceOf(door.sdk.NotFoundError);
    expect(faultOf(unknown)).toMatchObject({
      type: 'not_found_error',
      message: expect.stringContaining('main:big'),
    });

    const bad = await ask(api, { messages: [{ role: 'user', content: [{ type: 'image_url' }, 5] }] });
    expect(bad).toBeInstanceOf(door.sdk.BadRequestError);
    expect(faultOf(bad).message).toMatch(/\.0\.content\.[01]/);
    expect(model.requests).toEqual([]);

    model.script = () => ({ status: 400, message: 'temperature is out of range' });
    const refused = await ask(api);
    expect(refused).toBeInstanceOf(door.sdk.BadRequestError);
    expect(refused.message).toContain('temperature is out of range');

    model.script = () => ({ status: 400, message: "This model's maximum context length is 8192 tokens" });
    expect(JSON.stringify((await ask(api)).error)).toMatch(/context_length_exceeded|prompt is too long/);

    model.script = () => ({ status: 429, headers: { 'retry-after': '7200' } });
    const limited = await ask(api);
    expect(limited).toBeInstanceOf(door.sdk.RateLimitError);
    expect(Number(limited.headers.get('retry-after'))).toBeGreaterThan(7000);
  });

  test('are not retried by the SDK once the router has given up', async () => {
    const { api, model } = await tenon.tenant({
      provider: { max_attempts: 1 },
      script: () => ({ status: 500 }),
    });
    expect(await ask(api, {}, { maxRetries: 2 })).toBeInstanceOf(door.sdk.InternalServerError);
    expect(model.requests).toHaveLength(1);
  });

  test('include 402 for a call that does not fit the budget', async () => {
    const { api, model } = await tenon.tenant({
      tenant: { limits: { budget: { usd: 0.001, period: 'day' } } },
      model: { pricing: { input: 10, output: 100 } },
    });
    const error = await ask(api);
    expect([error.status, faultOf(error).code]).toEqual([402, 'budget_exceeded']);
    expect(model.requests).toEqual([]);
  });

  test('include a key that is revoked during the answer', async () => {
    const started = gate();
    const { admin, model } = await tenon.tenant({
      script: () => (started.open(), { text: ['Hello', gate()] }),
    });
    const { id, key } = await admin.post('/v1/keys', { role: 'service' });
    const failure = ask(new Api(tenon.url, key));
    await started;
    await admin.delete(`/v1/keys/${id}`);
    expect(faultOf(await failure).type).toBe('authentication_error');
    await expect.poll(() => model.requests[0].hungUp.aborted).toBe(true);
  });
});

test.each(streamed)('$name fails when the provider breaks off, and repeats no text', async (door) => {
  const broken = Promise.withResolvers();
  const { api, model } = await tenon.tenant({ script: () => ({ text: ['Hello', broken.promise] }) });
  const pieces = [];
  const onText = (text) => (pieces.push(text), broken.reject(new Error('reset')));
  const error = await failureOf(door.ask(api, { messages: said('Hi'), onText }));
  expect(error).toBeInstanceOf(door.sdk.APIError);
  expect([faultOf(error).code, pieces, model.requests.length]).toEqual(['provider_error', ['Hello'], 1]);
});
