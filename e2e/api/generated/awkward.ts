import { createHash } from 'node:crypto';
import type { Json } from '@tenon/testing';
import * as fc from 'fast-check';

export const awkwardKeys: string[] = ['__proto__', 'constructor', 'toString', '', 'a.b', '*', '\0', '\uD800'];

/** None of these is an address. */
export const awkwardTexts: string[] = [
  awkwardKeys,
  ['a', ' ', '\n', 'a\r\nb', 'a\0b', 'a\uDC00', '😀', 'İß', '汉字', '\u202E'],
  ['..', '../a', '/', 'a/b', 'a:b', '-a', '%', '%ZZ', '_', '\\', "'", '"', '(', '[', '{'],
  ['{{', '{{ a.b }}', '{% if %}', '${secret:none}', '$1', '$&', 'null', '{}', '[]', '{"a":"\\u0000"}'],
  ['0', '-1', '1.5', '1e400', 'NaN', '2147483648', '9223372036854775808'],
  ['999999999d', '0s', '999999999m', '9999-12', '0000-01-01', '9999-12-31', '0 0 31 2 *'],
  // These do not compress, which is what an index would need to take the longest.
  [64, 65, 200, 256, 257, 4000, 70_000].map((length) => noise(length, 0x61, 26)),
  [200, 256, 1000].map((length) => noise(length, 0x4e00, 20_000)),
].flat();

export const awkwardNumbers: number[] = [
  [0, 1, -1, 0.5, 1e-300, 2 ** 15, 2 ** 31 - 1, 2 ** 31, -(2 ** 31) - 1],
  [1e12, Number.MAX_SAFE_INTEGER, Number.MIN_SAFE_INTEGER, 1e21, Number.MAX_VALUE],
].flat();

export const awkwardTimes: string[] = [
  ['0001-01-01T00:00:00Z', '0001-01-01T00:00:00+23:59', '1969-12-31T23:59:59.999999999Z'],
  ['2024-02-29T12:00:00-16:00', '2999-01-01T00:00:00+23:59'],
  ['9999-12-31T23:59:59Z', '9999-12-31T23:59:59-23:59'],
].flat();

function noise(length: number, first: number, range: number): string {
  const bytes = createHash('shake256', { outputLength: length * 2 }).digest();
  return Array.from({ length }, (_, at) =>
    String.fromCodePoint(first + (bytes.readUInt16BE(at * 2) % range)),
  ).join('');
}

const awkwardScalar = fc.oneof(
  { weight: 3, arbitrary: fc.constantFrom(...awkwardTexts, ...awkwardTimes) },
  fc.constantFrom(...awkwardNumbers),
  fc.constantFrom(null, true, false),
);

export const awkwardJson: fc.Arbitrary<Json> = fc.oneof(
  { weight: 4, arbitrary: awkwardScalar },
  fc.array(awkwardScalar, { maxLength: 2 }),
  fc.tuple(fc.constantFrom(...awkwardKeys), awkwardScalar).map((entry) => Object.fromEntries([entry])),
  fc.constantFrom({}, [[]], JSON.parse(`${'['.repeat(58)}${']'.repeat(58)}`)),
);

/** The value with one thing in it replaced, removed, repeated or added. */
export function spoiled(value: Json): fc.Arbitrary<Json> {
  if (typeof value !== 'object' || value === null) return awkwardJson;
  const entries: [string, Json][] = Object.entries(value);
  const rebuilt = (changed: [string, Json][]): Json =>
    Array.isArray(value) ? changed.map(([, item]) => item) : Object.fromEntries(changed);
  return fc.oneof(
    fc.tuple(fc.constantFrom(...awkwardKeys), awkwardJson).map((entry) => rebuilt([...entries, entry])),
    ...entries.flatMap(([key, item], index) => [
      fc.constantFrom(entries.toSpliced(index, 1), entries.toSpliced(index, 0, [key, item])).map(rebuilt),
      { weight: 8, arbitrary: spoiled(item).map((other) => rebuilt(entries.with(index, [key, other]))) },
    ]),
  );
}
