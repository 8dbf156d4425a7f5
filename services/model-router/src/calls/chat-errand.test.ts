import { ModelSpec } from '@tenon/contracts';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { costOf, highestCost } from '../usage/pricing.ts';
import { ChatErrand } from './chat-errand.ts';
import { quietOutlet } from './outlets.ts';

const user = (...parts) => ({ role: 'user', parts });
const text = (words) => ({ type: 'text', text: words });
const image = { type: 'image', media_type: 'image/png', data: 'A'.repeat(400_000) };
const tools = [{ name: 'look', description: '', parameters: { type: 'object' }, strict: true }];

function errandFor(protocol, model = {}, prompt = {}, { asked = 'p:m', offered = false, ...provider } = {}) {
  const target = {
    ref: 'p:m',
    id: 'm',
    spec: ModelSpec.parse(model),
    provider: { name: 'p', protocol, base_url: 'http://127.0.0.1:1', api_key: 'key', ...provider },
    offered,
    allow: [],
  };
  const whole = { system: '', tools: [], messages: [user(text('hello'))], ...prompt };
  return new ChatErrand(target, whole, asked, quietOutlet);
}
const bodyOf = (...args) => JSON.parse(errandFor(...args).json);

describe('thinking', () => {
  test.each([
    [false, { enable_thinking: false }, { type: 'disabled' }],
    [
      true,
      { enable_thinking: true, thinking_budget: expect.any(Number) },
      { type: 'enabled', budget_tokens: 4096 },
    ],
    [2000, { enable_thinking: true, thinking_budget: 2000 }, { type: 'enabled', budget_tokens: 2000 }],
    ['adaptive', { enable_thinking: true }, { type: 'adaptive' }],
  ])('set to %s is sent in each protocol’s own shape', (thinking, openai, anthropic) => {
    expect(bodyOf('openai', { thinking })).toMatchObject(openai);
    expect(bodyOf('anthropic', { thinking }).thinking).toEqual(anthropic);
  });

  test('that is unset sends nothing', () => {
    expect(Object.keys(bodyOf('openai'))).toEqual([
      'model',
      'messages',
      'stream',
      'stream_options',
      'max_tokens',
    ]);
    expect(Object.keys(bodyOf('anthropic'))).toEqual(['model', 'max_tokens', 'stream', 'messages']);
  });

  test('follows the vendor’s dialect', () => {
    const off = (profile) => bodyOf('openai', { thinking: false }, {}, { profile });
    expect(off('deepseek').thinking).toEqual({ type: 'disabled' });
    expect(off('openai').reasoning_effort).toBe('none');
    expect(off('openai')).not.toHaveProperty('enable_thinking');
  });

  test('stays under the output cap', () => {
    const under = (max_output_tokens) =>
      bodyOf('anthropic', { thinking: 16_000 }, { max_output_tokens }).thinking;
    expect(under(4000)).toEqual({ type: 'enabled', budget_tokens: 3000 });
    expect(under(500)).toEqual({ type: 'disabled' });
  });

  test('gives way to a forced tool', () => {
    const forced = { tools, tool_choice: { name: 'look' } };
    expect(bodyOf('openai', { thinking: true }, forced).enable_thinking).toBe(false);
    expect(bodyOf('anthropic', { thinking: true }, forced).thinking).toEqual({ type: 'disabled' });
  });

  test('that a client signed goes to the model that it asked for, and to no fallback', () => {
    const parts = [{ type: 'reasoning', text: 'Hmm.', opaque: { signature: 'signed' } }, text('Hi.')];
    const prompt = { messages: [user(text('a')), { role: 'assistant', parts }, user(text('b'))] };
    expect(errandFor('anthropic', {}, prompt).json).toContain('signed');
    expect(errandFor('anthropic', {}, prompt, { asked: 'other:m' }).json).not.toContain('signed');
  });
});

test('options are translated for each protocol', () => {
  const schema = { type: 'object' };
  const prompt = {
    tools,
    temperature: 1.5,
    stop: ['END'],
    tool_choice: 'required',
    parallel_tool_calls: false,
    response_format: { type: 'json_schema', schema },
    messages: [user({ type: 'image_url', url: 'https://example.com/a.png' })],
  };
  expect(bodyOf('openai', { reasoning_effort: 'high' }, prompt)).toMatchObject({
    temperature: 1.5,
    stop: ['END'],
    tool_choice: 'required',
    parallel_tool_calls: false,
    reasoning_effort: 'high',
    response_format: { type: 'json_schema', json_schema: { name: 'answer', schema } },
    tools: [{ function: { strict: true } }],
    messages: [{ content: [{ image_url: { url: 'https://example.com/a.png' } }] }],
  });
  expect(bodyOf('anthropic', { reasoning_effort: 'high' }, prompt)).toMatchObject({
    temperature: 1,
    stop_sequences: ['END'],
    tool_choice: { type: 'any', disable_parallel_tool_use: true },
    output_config: { effort: 'high', format: { type: 'json_schema', schema } },
    tools: [{ strict: true }],
    messages: [{ content: [{ source: { type: 'url', url: 'https://example.com/a.png' } }] }],
  });
});

test('Anthropic’s cache is marked at the system prompt and the last turn, unless turned off or left to the client', () => {
  const markers = (...args) => errandFor('anthropic', ...args).json.split('cache_control').length - 1;
  const prompt = { system: 'Be brief.' };
  expect(markers({}, prompt)).toBe(2);
  expect(markers({ prompt_caching: false }, prompt)).toBe(0);
  expect(
    markers({}, { ...prompt, passthrough: { protocol: 'anthropic', verbatim: { system: 'Mine.' } } }),
  ).toBe(0);
});

test('search is asked for in each protocol’s own way', () => {
  const own = { tools: [{ ...tools[0], name: 'web_search' }] };
  expect(bodyOf('anthropic', { search: true }, own).tools).toEqual([
    { type: 'web_search_20250305', name: 'web_search', max_uses: 5 },
  ]);
  expect(bodyOf('openai', { search: true }).enable_search).toBe(true);
  expect(bodyOf('openai', { search: true }, {}, { profile: 'openai' }).web_search_options).toEqual({});
});

test('the key is sent in the chosen style, and a model’s header wins', () => {
  const provider = { auth_header: 'api-key', headers: { 'X-Team': 'a', 'X-Site': 'b' } };
  const { headers } = errandFor('openai', { headers: { 'x-team': 'c' } }, {}, provider);
  expect(headers).toEqual({ 'api-key': 'key', 'x-team': 'c', 'x-site': 'b' });
});

describe('a client’s own fields', () => {
  const fields = { seed: 7, model: 'dear', max_tokens: 1e6, max_completion_tokens: 1e6, N: 9, stream: false };
  const prompt = { max_output_tokens: 50, passthrough: { protocol: 'openai', fields } };

  test('reach a provider of the same protocol only, and never decide the cost', () => {
    const { messages: _, stream_options: __, ...body } = bodyOf('openai', {}, prompt);
    expect(body).toEqual({ seed: 7, model: 'm', max_tokens: 50, stream: true });
    expect(bodyOf('anthropic', {}, prompt)).not.toHaveProperty('seed');
  });

  test.each([{ api_base: 'https://example.com' }, { service_tier: 'priority' }])(
    'cannot steer the operator’s provider (%o)',
    (steering) => {
      const steered = { passthrough: { protocol: 'openai', fields: steering } };
      expect(() => errandFor('openai', {}, steered, { offered: true })).toThrow(Object.keys(steering)[0]);
    },
  );
});

test('the output cap keeps to the model’s limit, and to what the window has left', () => {
  const cap = (model, prompt) => bodyOf('openai', model, prompt).max_tokens;
  expect(cap({})).toBe(8192);
  expect(cap({ context: '1M' })).toBe(8192);
  expect(cap({ max_output_tokens: 100 }, { max_output_tokens: 5000 })).toBe(100);
  expect(cap({ context: '8k' }, { messages: [user(text('word'.repeat(3996)))] })).toBe(3000);
});

describe('the ceiling', () => {
  const price = fc.double({ min: 0, max: 100, noNaN: true });
  const pricing = fc.record(
    { input: price, output: price, cache_read: price, cache_write: price },
    { requiredKeys: ['input'] },
  );

  test('covers a tokenizer that makes a token of every byte, whichever of them are cached', async () => {
    const bucket = fc.constantFrom('input_tokens', 'cache_read_tokens', 'cache_write_tokens');
    const protocol = fc.constantFrom('openai', 'anthropic');
    const property = fc.property(
      protocol,
      pricing,
      fc.string({ unit: 'grapheme', size: 'large' }),
      bucket,
      (speaks, prices, words, counted) => {
        const errand = errandFor(speaks, { pricing: prices }, { messages: [user(text(`a${words}`))] });
        const none = { input_tokens: 0, cache_read_tokens: 0, cache_write_tokens: 0 };
        const tokens = {
          ...none,
          [counted]: Buffer.byteLength(words),
          output_tokens: JSON.parse(errand.json).max_tokens,
        };
        const { spec } = errand.target;
        expect(highestCost(errand.ceiling(), spec)).toBeGreaterThanOrEqual(
          costOf({ tokens, searches: 0 }, spec),
        );
      },
    );
    await fc.assert(property, { seed: 4 });
  });

  test.each(['openai', 'anthropic'])('counts an image as an image, not as its bytes (%s)', (protocol) => {
    expect(errandFor(protocol, {}, { messages: [user(image, image)] }).ceiling().input).toBeCloseTo(
      10_500,
      -3,
    );
  });

  test('includes thinking that a server counts apart from the cap', () => {
    expect(errandFor('openai', { thinking: 2000 }, { max_output_tokens: 10 }).ceiling().output).toBe(2010);
  });

  test('of an attachment or a search is the window, and without one there is none', () => {
    const messages = [
      { role: 'user', content: [{ type: 'document', source: { type: 'url', url: 'https://example.com' } }] },
    ];
    const attached = { passthrough: { protocol: 'anthropic', verbatim: { messages } } };
    const priced = { pricing: { input: 1, search: 10 } };
    expect(errandFor('anthropic', { ...priced, context: '200k' }, attached).ceiling().input).toBe(200_000);
    expect(errandFor('anthropic', priced, attached).unpriced).toContain('attachment');
    const searching = errandFor('anthropic', { ...priced, context: '200k', search: true });
    expect(searching.unpriced).toBeUndefined();
    expect(searching.ceiling()).toEqual({ input: 1_200_000, output: 8192, searches: 5 });
  });
});
