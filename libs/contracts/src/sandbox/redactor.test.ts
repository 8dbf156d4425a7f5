import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Redactor } from './redactor.ts';

const text = (minLength, maxLength) =>
  fc.string({ unit: fc.constantFrom('a', 'b', '\n'), minLength, maxLength });

test('however text is cut into pieces, its secrets go as they would from the whole', async () => {
  const property = fc.property(
    fc.uniqueArray(text(2, 5), { minLength: 1, maxLength: 3 }),
    fc.array(text(0, 7)),
    (values, pieces) => {
      const redactor = new Redactor(values.map((value, index) => [`${index}`, value]));
      const any = new RegExp(values.toSorted((a, b) => b.length - a.length).join('|'), 'g');
      expect(pieces.map((piece) => redactor.push(piece)).join('') + redactor.end()).toBe(
        pieces.join('').replace(any, (value) => `[secret ${values.indexOf(value)}]`),
      );
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 3000 });
});

test('only what could start a secret is held back', () => {
  const redactor = new Redactor([['key', 'sk-12345']]);
  expect([redactor.push('it is sk-1'), redactor.push('9 or sk'), redactor.end()]).toEqual([
    'it is ',
    'sk-19 or ',
    'sk',
  ]);
});
