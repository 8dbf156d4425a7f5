import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { findRepeats, foldRepeats } from './fold.ts';

test('the repeats give back the very lines, and the folded text has each of them', async () => {
  const line = fc.constantFrom('', 'ok', ...['at a', 'at b', 'FAIL c'].map((text) => text.padEnd(90, '.')));
  await fc.assert(
    fc.property(fc.array(line, { minLength: 1, maxLength: 300, size: 'max' }), (lines) => {
      const restored = [];
      for (const stretch of findRepeats(lines)) {
        if (typeof stretch === 'string') restored.push(stretch);
        else for (let left = stretch.length; left > 0; left--) restored.push(restored.at(-stretch.back));
      }
      expect(restored).toEqual(lines);
      expect(foldRepeats(lines.join('\n')).split('\n')).toEqual(expect.arrayContaining(lines));
    }),
    { seed: 13 },
  );
});

test('a run of one line and a repeated trace each become a note', () => {
  const trace = ['Error: no', ...[1, 2, 3].map((depth) => `    at frame${depth} `.padEnd(80, '.'))];
  const log = [...Array(50).fill('retrying'), 'test a', ...trace, 'test b', ...trace].join('\n');
  expect(foldRepeats(log).split('\n')).toEqual([
    'retrying',
    '[The line above, 49 more times.]',
    'test a',
    ...trace,
    'test b',
    '[4 lines as from line 52: Error: no]',
  ]);
});
