import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { tagged, tail, truncate, withoutFence } from './text.ts';

test('no text closes the tag that it is put in', async () => {
  const piece = fc.constantFrom('<', '/', ' ', '\n', '>', 'evidence', 'EVIDENCE', '</evidence>');
  await fc.assert(
    fc.property(fc.string({ unit: piece }), (text) => {
      expect(tagged('evidence', text).match(/<\s*\/?\s*evidence/gi)).toEqual(['<evidence', '</evidence']);
    }),
    { seed: 1 },
  );
});

test('neither end of a text holds half a character', () => {
  expect([truncate('a😀b', 2), tail('a😀b', 2), tail('a😀b', 3), tail('ab', 0)]).toEqual([
    'a',
    'b',
    '😀b',
    '',
  ]);
});

test.each(['{}', '```json\n{}\n```', ' ```JSON\r\n{}\r\n```\n', '```{}```'])('%j holds its JSON', (text) => {
  expect(withoutFence(text)).toBe('{}');
});
