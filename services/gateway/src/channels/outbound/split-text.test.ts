import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitText } from './split-text.ts';

const words = fc.constantFrom('word ', '\n', '\n\n', '😀', '汉字。', 'x'.repeat(90));
const prose = fc.array(words, { maxLength: 80, size: 'max' }).map((pieces) => pieces.join(''));
const limits = fc.integer({ min: 80, max: 300 });
const ink = (text) => text.replaceAll(/```(js)?|\s/g, '');

test('no part is over the limit or splits a character, nothing is lost, and code stays in a block', async () => {
  await fc.assert(
    fc.property(prose, prose, prose, limits, (before, code, after, limit) => {
      const text = `${before}\n\`\`\`js\n${code.replaceAll('word', 'CODE')}\n\`\`\`\n${after}`;
      const parts = splitText(text, limit);
      expect(parts.filter((part) => part.length > limit || !part.isWellFormed())).toEqual([]);
      expect(ink(parts.join(''))).toBe(ink(text));
      for (const part of parts) expect(part.replaceAll(/```js\n.*?```/gs, '')).not.toContain('CODE');
    }),
    { seed: 12, numRuns: 300 },
  );
});

test('text is cut between paragraphs where it can be', () => {
  const [first, second] = ['one '.repeat(15), 'two\n'.repeat(15)];
  expect(splitText(`${first}\n\n${second}`, 100)).toEqual([`${first}\n\n`, second]);
});
