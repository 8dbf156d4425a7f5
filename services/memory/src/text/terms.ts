import { truncate } from '@tenon/contracts';
import { stem } from 'porter2';
import { baseForms, stopWords } from './english.ts';

// Stored postings are made by `termsOf`. A change to what it returns needs a migration that indexes again.

/** Scripts that put no spaces between words, or (Korean) attach particles to them. */
const unspaced = String.raw`[[\p{L}\p{M}\p{Nl}]&&[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Mymr}]]`;
const runs = new RegExp(
  String.raw`(${unspaced}+)|[[\p{L}\p{M}\p{N}]--${unspaced}]+|\p{Emoji_Presentation}`,
  'gv',
);
const longestTerm = 48;

/** A line such as "Ann: …" says who is speaking, or what it is about. */
const labels = /^(\p{L}[\p{L} .]{0,30})[:：]/gmu;

function fold(text: string): string {
  return text
    .normalize('NFKD')
    .replaceAll(/(?<=[\p{sc=Latin}\p{sc=Greek}])\p{Mn}+|[\u00AD\u200B\u2060\uFEFF]/gu, '')
    .normalize('NFC')
    .toLowerCase()
    .replaceAll(/(?<=\p{L})(?:n['’]t|['’](?:s|d|m|ll|re|ve))\b/gu, '');
}

function termOfWord(word: string): string {
  return word.length > longestTerm ? truncate(word, longestTerm) : stem(baseForms.get(word) ?? word);
}

function pairsOf(characters: string[]): string[] {
  return characters.slice(1).map((character, index) => characters[index] + character);
}

/** Stems, and for unspaced scripts every character and every pair, which needs no dictionary. */
export function termsOf(text: string): string[] {
  const terms: string[] = [];
  for (const [run, isUnspaced] of fold(text).matchAll(runs)) {
    const characters = isUnspaced ? Array.from(run) : [termOfWord(run)];
    terms.push(...characters, ...pairsOf(characters));
  }
  return terms;
}

export function labelTerm(term: string): string {
  return `>${term}`;
}

export function labelTermsOf(text: string): string[] {
  return [...text.matchAll(labels)].flatMap(([, label = '']) => termsOf(label).map(labelTerm));
}

let segmenter: Intl.Segmenter | undefined;

/** A character is searched alone only where it is a word of its own, or a Korean noun before its particle. */
function loneCharacters(run: string): string[] {
  if (/^\p{sc=Hang}{2}$/u.test(run)) return [run.charAt(0)];
  segmenter ??= new Intl.Segmenter('zh', { granularity: 'word' });
  const words = Array.from(segmenter.segment(run), ({ segment }) => segment);
  return words.filter((word) => /^.$/u.test(word) && (word === run || /\p{sc=Han}/u.test(word)));
}

/** The terms to look up for a query, each with its weight. */
export function queryTermsOf(query: string): Map<string, number> {
  const [telling, stopped] = [new Map<string, number>(), new Map<string, number>()];
  // IT, US and WHO are not the words that they spell.
  const acronyms = /\p{Ll}/u.test(query) ? query.match(/\b[A-Z]{2,}\b/g)?.map(fold) : undefined;
  for (const [run, isUnspaced] of fold(query).matchAll(runs)) {
    if (isUnspaced) {
      for (const pair of pairsOf(Array.from(run))) telling.set(pair, 1);
      for (const character of loneCharacters(run)) telling.set(character, character === run ? 1 : 0.5);
    } else (stopWords.has(run) && !acronyms?.includes(run) ? stopped : telling).set(termOfWord(run), 1);
  }
  return telling.size > 0 ? telling : stopped;
}
