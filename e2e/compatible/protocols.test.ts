import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod';
import { zodOutputFormat } from '@anthropic-ai/sdk/helpers/zod';
import { LLMock } from '@copilotkit/aimock';
import { steps, useSharedTenon, wordVector } from '@tenon/testing';
import OpenAI from 'openai';
import { zodFunction, zodResponseFormat, zodTextFormat } from 'openai/helpers/zod';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { anthropic, doors, failureOf, openAi, said } from './clients.ts';

const tenon = useSharedTenon();
const City = z.object({ city: z.string() });
const big = { model: 'main:big', messages: said('Hi') };
const capped = { ...big, max_tokens: 4096 };
const weather = ({ city }) => `rain in ${city}`;

describe.each(['openai', 'anthropic'])('with a provider of the %s protocol', (protocol) => {
  test('every endpoint works against a mock that others wrote', async () => {
    const mock = new LLMock({ host: '127.0.0.1', port: 0 });
    mock.on({ hasToolResult: true }, { content: 'Take an umbrella.' });
    mock.onMessage('Oslo', { toolCalls: [{ name: 'weather', arguments: '{"city":"Oslo"}' }] });
    const url = await mock.start();
    onTestFinished(() => mock.stop());
    const { api } = await tenon.tenant({
      protocol,
      tenant: { egress_allow: [new URL(url).host] },
      provider: { base_url: `${url}/v1` },
    });
    for (const door of doors) {
      const messages = said('Is it raining in Oslo?');
      const first = await door.ask(api, { messages, tools: true });
      expect(first.calls, door.name).toMatchObject([{ name: 'weather', input: { city: 'Oslo' } }]);
      messages.push(...first.echo, ...door.results([{ id: first.calls[0].id, text: 'rain' }]));
      expect((await door.ask(api, { messages, tools: true })).text, door.name).toBe('Take an umbrella.');
    }
  });

  test('the SDKs’ tool runners finish their loops', async () => {
    const script = steps(
      { calls: [{ name: 'weather', input: { city: 'Oslo' } }] },
      ({ results }) => results[0],
    );
    const { api } = await tenon.tenant({ protocol, script });
    const tools = [zodFunction({ name: 'weather', parameters: City, function: weather })];
    for (const stream of [false, true])
      expect(
        await openAi(api)
          .chat.completions.runTools({ ...big, tools, stream })
          .finalContent(),
      ).toBe('rain in Oslo');
    const tool = betaZodTool({
      name: 'weather',
      description: 'The weather',
      inputSchema: City,
      run: weather,
    });
    const last = await anthropic(api).beta.messages.toolRunner({ ...capped, tools: [tool] });
    expect(last.content).toMatchObject([{ text: 'rain in Oslo' }]);
  });

  test('the SDKs’ parsers read structured output', async () => {
    const { api } = await tenon.tenant({ protocol, script: () => '{"city": "Oslo"}' });
    const [chat, response, message] = await Promise.all([
      openAi(api).chat.completions.parse({ ...big, response_format: zodResponseFormat(City, 'city') }),
      openAi(api).responses.parse({
        model: 'main:big',
        input: 'Hi',
        text: { format: zodTextFormat(City, 'city') },
      }),
      anthropic(api).messages.parse({ ...capped, output_config: { format: zodOutputFormat(City) } }),
    ]);
    for (const parsed of [chat.choices[0].message.parsed, response.output_parsed, message.parsed_output])
      expect(parsed).toEqual({ city: 'Oslo' });
  });

  test('the choice of tool, stop sequences and the output cap reach it in its own shape', async () => {
    const { api, model } = await tenon.tenant({ protocol });
    const options = [
      {
        tool_choice: { type: 'function', function: { name: 'weather' } },
        parallel_tool_calls: false,
        stop: 'END',
        max_completion_tokens: 77,
      },
      {
        tool_choice: { type: 'tool', name: 'weather', disable_parallel_tool_use: true },
        stop_sequences: ['END'],
        max_tokens: 77,
      },
    ];
    await doors[0].ask(api, { ...big, tools: true, extra: options[0] });
    await doors[4].ask(api, { ...big, tools: true, extra: options[1] });
    const { max_completion_tokens: max_tokens, ...chat } = { ...options[0], stop: ['END'] };
    const expected = protocol === 'openai' ? { ...chat, max_tokens } : options[1];
    expect(model.requests.map(({ body }) => body)).toMatchObject([expected, expected]);
  });

  test('n gives that many choices, and bills each', async () => {
    const { api } = await tenon.tenant({ protocol, script: ({ index }) => `Answer ${index % 3}` });
    const { completions } = openAi(api).chat;
    const streamed = () => completions.stream({ ...big, n: 3, stream_options: { include_usage: true } });
    for (const { choices, usage } of [
      await completions.create({ ...big, n: 3 }),
      await streamed().finalChatCompletion(),
    ]) {
      expect(new Set(choices.map(({ message }) => message.content))).toEqual(
        new Set(['Answer 0', 'Answer 1', 'Answer 2']),
      );
      expect(usage.completion_tokens).toBe(30);
    }
  });
});

describe('what only one protocol can say', () => {
  const cache_control = { type: 'ephemeral', ttl: '1h' };
  const pdf = {
    type: 'document',
    source: { type: 'base64', media_type: 'application/pdf', data: 'JVBERi0=' },
  };
  const file = {
    type: 'file',
    file: { filename: 'a.pdf', file_data: 'data:application/pdf;base64,JVBERi0=' },
  };
  const withPart = (part) => [{ role: 'user', content: [part, { type: 'text', text: 'Sum it up.' }] }];

  test('reaches a provider of that protocol as it was sent', async () => {
    const claude = await tenon.tenant({ protocol: 'anthropic' });
    const request = {
      system: [{ type: 'text', text: 'Be brief.', cache_control }],
      messages: withPart(pdf),
      tools: [{ type: 'bash_20250124', name: 'bash' }],
      thinking: { type: 'adaptive', display: 'omitted' },
    };
    await anthropic(claude.api).beta.messages.create({ ...capped, ...request, betas: ['some-beta'] });
    expect(claude.model.requests[0]).toMatchObject({
      body: request,
      headers: { 'anthropic-beta': 'some-beta' },
    });

    const gpt = await tenon.tenant();
    const messages = [{ ...withPart(file)[0], name: 'ann' }];
    await openAi(gpt.api).chat.completions.create({ ...big, messages });
    expect(gpt.model.requests[0].body.messages).toEqual(messages);
  });

  test('is left out for the other protocol if it is a hint, and refused by name if it is content', async () => {
    const { api, model } = await tenon.tenant();
    const system = [{ type: 'text', text: 'Be brief.', cache_control }];
    await anthropic(api).messages.create({ ...capped, system });
    expect(model.requests[0].body.messages[0]).toEqual({ role: 'system', content: 'Be brief.' });
    expect(
      await failureOf(anthropic(api).messages.create({ ...capped, messages: withPart(pdf) })),
    ).toMatchObject({
      status: 400,
      message: expect.stringContaining('messages.0.content.0 (document)'),
    });
  });

  test('Gemini’s signature on a tool call makes the round trip', async () => {
    const script = steps({ calls: [{ name: 'weather', id: 'c1' }] }, 'Done');
    const { api, model } = await tenon.tenant({ vendor: 'gemini', script });
    for (const door of doors.slice(0, 2)) {
      const { echo } = await door.ask(api, { ...big, tools: true });
      await door.ask(api, {
        tools: true,
        messages: [...said('Hi'), ...echo, ...door.results([{ id: 'c1', text: 'rain' }])],
      });
      expect(
        model.requests.at(-1).body.messages[1].tool_calls[0].extra_content.google.thought_signature,
      ).toBe('signed-c1');
    }
  });
});

test('embeddings come as floats or base64, in the order of the texts', async () => {
  const { api, model } = await tenon.tenant({
    provider: { models: { big: {}, vec: { kind: 'embedding' } } },
  });
  const { embeddings } = openAi(api);
  const input = ['red fox', 'blue whale'];
  const floats = await embeddings.create({
    model: 'main:vec',
    input,
    encoding_format: 'float',
    dimensions: 8,
  });
  const close = (text, width) => wordVector(text, width).map((value) => expect.closeTo(value, 6));
  expect(floats).toMatchObject({
    model: 'main:vec',
    data: input.map((text, index) => ({ index, embedding: close(text, 8) })),
    usage: { prompt_tokens: 5 },
  });
  // Unless told otherwise, the SDK asks for base64 and decodes it.
  expect((await embeddings.create({ model: 'main:vec', input: 'red fox' })).data[0].embedding).toEqual(
    close('red fox'),
  );
  const encoded = await embeddings.create({ model: 'main:vec', input, encoding_format: 'base64' });
  expect(Buffer.from(encoded.data[1].embedding, 'base64')).toHaveLength(64 * 4);

  model.embedder = (_, body) => [[body.input_type === 'query' ? 1 : 0]];
  const passed = await embeddings.create({ model: 'main:vec', input: 'red fox', input_type: 'query' });
  expect(passed.data[0].embedding).toEqual([1]);

  for (const bad of [{ input: '' }, { input: [] }, { input: [[1, 2]] }, { model: 'main:big' }]) {
    const error = await failureOf(embeddings.create({ model: 'main:vec', input, ...bad }));
    expect(error.status, JSON.stringify(bad)).toBe(400);
  }
});

test('both SDKs list and read the models and agents', async () => {
  const models = { big: { context: '200k', aliases: ['large'] }, 'org/small:8b': {} };
  const { api } = await tenon.tenant({ provider: { models } });
  for (const client of [openAi(api), anthropic(api)]) {
    const listed = await Array.fromAsync(client.models.list());
    expect(listed.map(({ id }) => id).toSorted((a, b) => a.localeCompare(b))).toEqual([
      'agent:default',
      'main:big',
      'main:org/small:8b',
    ]);
    expect(await client.models.retrieve('large')).toMatchObject({
      id: 'main:big',
      max_input_tokens: 200_000,
    });
    expect((await client.models.retrieve('main:org/small:8b')).owned_by).toBe('main');
    expect(await failureOf(client.models.retrieve('nope'))).toBeInstanceOf(client.constructor.NotFoundError);
  }
});

test('tokens are counted without a call to the provider', async () => {
  const { api, model } = await tenon.tenant();
  const count = (fields) => anthropic(api).messages.countTokens({ ...big, ...fields });
  const [short, long] = [await count(), await count({ system: 'word '.repeat(800) })];
  expect(long.input_tokens - short.input_tokens).toBe(1000);
  expect((await failureOf(count({ model: 'main:huge' }))).status).toBe(404);
  expect(model.requests).toEqual([]);
});

test('no provider may take the name that agents have', async () => {
  const { admin, model } = await tenon.tenant();
  const { status } = await admin.request('PUT', '/v1/providers/agent', {
    protocol: 'openai',
    base_url: model.url,
  });
  expect(status).toBe(400);
});

test('what cannot be served is refused with the field named', async () => {
  const { api, model } = await tenon.tenant();
  const image = (url) => ({ messages: [doors[0].image('?', url)] });
  const refusals = [
    ['/v1/chat/completions', { messages: [] }, 'messages'],
    ['/v1/chat/completions', { logprobs: true }, 'logprobs'],
    ['/v1/chat/completions', { tool_choice: 'always' }, 'tool_choice'],
    ['/v1/chat/completions', { tools: [{ type: 'function', function: {} }] }, 'tools.0.function.name'],
    ['/v1/chat/completions', image('ftp://images.invalid/a.png'), 'messages.0.content.1'],
    ['/v1/chat/completions', image('data:image/tiff;base64,AAAA'), 'messages.0.content.1'],
    ['/v1/chat/completions', image('data:image/png;base64,not base64'), 'messages.0.content.1'],
    ['/v1/responses', { input: 'Hi', previous_response_id: 'resp_1' }, 'previous_response_id'],
    ['/v1/responses', { input: 'Hi', tools: [{ type: 'web_search' }] }, 'tools.0.type'],
    ['/v1/responses', { input: [{ type: 'item_reference', id: 'x' }] }, 'input.0.type'],
    ['/v1/messages', {}, 'max_tokens'],
    ['/v1/messages', { max_tokens: 9, tools: [{ name: 'x' }] }, 'tools.0'],
  ];
  for (const [path, fields, field] of refusals) {
    const { status, body } = await api.request('POST', path, { ...big, ...fields });
    expect([status, body.error.type, body.error.message.split(':')[0]]).toEqual([
      400,
      'invalid_request_error',
      field,
    ]);
  }
  expect((await api.request('POST', '/v1/messages', '{"model": ')).body).toMatchObject({ type: 'error' });
  expect(await failureOf(openAi(api).chat.completions.create({ ...big, n: 0 }))).toSatisfy(
    (error) => error instanceof OpenAI.BadRequestError && error.param === 'n',
  );
  expect(model.requests).toEqual([]);
});
