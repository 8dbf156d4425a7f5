import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { newId } from './ids.ts';
import { cleanJson, cleanText } from './input.ts';
import { truncate } from './text.ts';
import { matchesWildcard } from './tools.ts';

const awkward = fc.string({ unit: fc.constantFrom('a', '备', '\0', '\ud83d', '\ude00', '😀') });
const check = (property) => fc.assert(property, { seed: 3, numRuns: 300 });

test('cleaned keys and values hold nothing that Postgres refuses, and text keeps its length', async () => {
  await check(
    fc.property(awkward, (text) => {
      expect(JSON.stringify(cleanJson({ [text]: [text] }))).not.toMatch(/\\u/);
      expect(cleanText(text)).toHaveLength(text.length);
    }),
  );
});

test('truncating never splits a surrogate pair', async () => {
  await check(
    fc.property(awkward.map(cleanText), fc.nat(12), (text, length) => {
      const cut = truncate(text, length);
      expect([cut.isWellFormed(), text.startsWith(cut), cut.length <= length]).toEqual([true, true, true]);
    }),
  );
});

test('a wildcard matches what the regular expression for it matches', async () => {
  const over = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
  await check(
    fc.property(over('a', 'b', '*'), over('a', 'b'), (pattern, text) => {
      expect(matchesWildcard(pattern, text)).toBe(
        new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(text),
      );
    }),
  );
});

test('ids sort in the order in which they were made', () => {
  const ids = Array.from({ length: 5000 }, () => newId('x'));
  expect(ids.toSorted()).toEqual(ids);
});
