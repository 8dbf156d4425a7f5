import { expect, test } from 'vitest';
import { protocols } from './protocols.ts';

function counted(protocol, events) {
  const assembler = protocols[protocol].assembler(() => {});
  for (const event of events) assembler.push(JSON.stringify(event));
  const { input_tokens, cache_read_tokens, cache_write_tokens, output_tokens } = assembler.tokens;
  return [input_tokens, cache_read_tokens, cache_write_tokens, output_tokens];
}

const anthropic = (first, last) =>
  counted('anthropic', [
    { type: 'message_start', message: { usage: first } },
    { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: last },
  ]);
const openai = (...reports) =>
  counted(
    'openai',
    reports.map((usage) => ({ choices: [], usage })),
  );

test('a count that is repeated at the end is not added to the first', () => {
  const counts = { input_tokens: 100, cache_read_input_tokens: 900, cache_creation_input_tokens: 50 };
  expect(anthropic({ ...counts, output_tokens: 1 }, { ...counts, output_tokens: 7 })).toEqual([
    100, 900, 50, 7,
  ]);
});

test('a later count replaces an earlier one, even a larger one', () => {
  const last = { input_tokens: 100, cache_read_input_tokens: 900, output_tokens: 7 };
  expect(anthropic({ input_tokens: 1000 }, last)).toEqual([100, 900, 0, 7]);
});

test('a count that is null or absent keeps the earlier one', () => {
  expect(anthropic({ input_tokens: 100 }, { input_tokens: null, output_tokens: 7 })).toEqual([100, 0, 0, 7]);
  const first = { prompt_tokens: 1000, prompt_tokens_details: { cached_tokens: 900 } };
  expect(openai(first, { completion_tokens: 7 })).toEqual([100, 900, 0, 7]);
});

test('cached tokens are taken out of a prompt count that includes them', () => {
  const details = { cached_tokens: 900, cache_write_tokens: 60 };
  expect(openai({ prompt_tokens: 1000, prompt_tokens_details: details })).toEqual([40, 900, 60, 0]);
  expect(openai({ prompt_tokens: 1000, prompt_cache_hit_tokens: 900 })).toEqual([100, 900, 0, 0]);
});

test('thinking that shows only in the total is output', () => {
  expect(openai({ prompt_tokens: 10, completion_tokens: 5, total_tokens: 115 })).toEqual([10, 0, 0, 105]);
});

test('a count that cannot be true never earns a refund', () => {
  expect(openai({ prompt_tokens: -50, completion_tokens: 1e12 })).toEqual([0, 0, 0, 0]);
});
