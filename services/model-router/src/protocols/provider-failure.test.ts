import { describe, expect, test } from 'vitest';
import { ProviderFailure } from './provider-failure.ts';

const answered = (status, error, headers = {}) =>
  ProviderFailure.fromResponse(status, headers, JSON.stringify({ error }));

describe('an overflow', () => {
  test.each([
    ['OpenAI', 400, { code: 'context_length_exceeded', message: 'Your input does not fit.' }],
    [
      'Anthropic',
      400,
      { type: 'invalid_request_error', message: 'prompt is too long: 9000 tokens > 8192 maximum' },
    ],
    [
      'vLLM',
      400,
      { message: "This model's maximum context length is 8192 tokens. However, you requested 9000." },
    ],
    ['llama.cpp', 400, { message: 'request (9000 tokens) exceeds the available context size (8192 tokens)' }],
    [
      'llama.cpp, while it generates',
      500,
      { type: 'server_error', message: 'Context size has been exceeded.' },
    ],
    ['LiteLLM', 400, { message: 'litellm.ContextWindowExceededError: litellm.BadRequestError: too much' }],
    [
      'DashScope',
      400,
      { code: 'invalid_parameter_error', message: 'Range of input length should be [1, 8192]' },
    ],
    [
      'Gemini',
      400,
      { message: 'The input token count (9000) exceeds the maximum number of tokens allowed (8192).' },
    ],
    ['Ollama', 500, 'prompt too long; exceeded max context length by 808 tokens'],
    [
      'SGLang',
      400,
      { message: "The input (9000 tokens) is longer than the model's context length (8192 tokens)." },
    ],
  ])('from %s is recognised as an answer and inside a stream, and is not retried', (_, status, error) => {
    const expected = { overflow: true, retryable: false, blamesRequest: true };
    expect(answered(status, error)).toMatchObject(expected);
    expect(ProviderFailure.fromStream(error)).toMatchObject(expected);
  });

  test.each([
    [429, 'Too many tokens a minute. Reduce the length of the messages or wait.'],
    [400, 'Range of max_tokens should be [1, 8192]'],
    [500, 'context deadline exceeded'],
  ])('is not read into %i "%s"', (status, message) => {
    expect(answered(status, { message })).toMatchObject({ overflow: false, status });
  });
});

test('an empty account is the provider’s failure, although it comes as a bad request', () => {
  const failure = answered(400, { message: 'Your credit balance is too low to access the API.' });
  expect(failure).toMatchObject({ status: 402, retryable: false, blamesRequest: false });
});

test('Retry-After is read as milliseconds, seconds or a date, and nonsense is ignored', () => {
  const wait = (headers) => answered(429, {}, headers).retryAfterMs;
  expect(wait({ 'retry-after-ms': '150', 'retry-after': '1' })).toBe(150);
  expect(wait({ 'retry-after': '7200' })).toBe(7_200_000);
  expect(wait({ 'retry-after': new Date(Date.now() + 7_200_000).toUTCString() })).toBeCloseTo(7_200_000, -5);
  for (const value of [undefined, 'soon', '-5', '1e300'])
    expect(wait({ 'retry-after': value })).toBeUndefined();
});

test('a proxy’s timeout may have cost something, and a refusal has not', () => {
  expect([401, 429, 503, 502, 504].map((status) => answered(status, {}).refused)).toEqual([
    true,
    true,
    true,
    false,
    false,
  ]);
});
