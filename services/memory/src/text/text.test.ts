import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { chunkLength, chunksOf } from './chunks.ts';
import { dateTermsOf, queryDatesOf } from './dates.ts';
import { queryTermsOf, termsOf } from './terms.ts';

test('terms are pinned, since stored postings depend on them', () => {
  expect(termsOf('Ann’s children were RUNNING Ｒｅｄｉｓ备份，naïve 3.14 회의')).toEqual(
    'ann child were run redi 备 份 备份 naiv 3 14 회 의 회의'.split(' '),
  );
  expect(dateTermsOf('2024-03-05T23:30:00-02:00')).toEqual([
    '@2024-03-06',
    '@2024-03',
    '@2024',
    '@-03-06',
    '@-03',
  ]);
});

test('a text holds every term of itself as a query, and no term is too long for an index', async () => {
  const holds = (text) => {
    const terms = termsOf(text);
    expect(terms).toEqual(expect.arrayContaining([...queryTermsOf(text).keys()]));
    expect(terms.filter((term) => term.length > 48 || !/^[^ ]+$/.test(term) || !term.isWellFormed())).toEqual(
      [],
    );
  };
  await fc.assert(fc.property(fc.string({ unit: 'grapheme', maxLength: 200, size: 'max' }), holds), {
    seed: 1,
  });
  holds('𐐀'.repeat(999));
});

test('a query drops its stop words, unless they are acronyms or all that it has', () => {
  expect([...queryTermsOf('who is in IT').keys()]).toEqual(['it']);
  expect([...queryTermsOf('the who').keys()]).toEqual(['the', 'who']);
});

test.each([
  ['on 5 March, 2024', ['@2024-03-05']],
  ['Mar. 5th', ['@-03-05']],
  ['2024年3月', ['@2024-03']],
  ['in 2023', ['@2023']],
  ['in May', ['@-05']],
  ['may I use port 2023', []],
  ['yesterday', ['@2023-12-31']],
  ['last month', ['@2023-12']],
])('the date in "%s" is %j', (query, terms) => {
  const dates = [...queryDatesOf(query, new Date('2024-01-01T08:00:00Z'))];
  expect(dates.filter(([, weight]) => weight === 1).map(([term]) => term)).toEqual(terms);
});

test('chunks are bounded, split no character and lose no word', async () => {
  const piece = fc.tuple(
    fc.constantFrom('', '😀'.repeat(900), '字'.repeat(70), 'x'),
    fc.constantFrom(' ', '. ', '\n', '\n\n', '。', '\n# '),
  );
  const holds = (pieces) => {
    const chunks = [...chunksOf(pieces.map(([filler, gap], n) => `${filler} w${n}w${gap}`).join(''))];
    expect(chunks.filter((chunk) => chunk.length > chunkLength || !chunk.isWellFormed())).toEqual([]);
    expect(new Set(chunks.flatMap((chunk) => chunk.match(/w\d+w/g) ?? [])).size).toBe(pieces.length);
  };
  await fc.assert(fc.property(fc.array(piece, { maxLength: 100, size: 'max' }), holds), { seed: 1 });
});
