import { createHash } from 'node:crypto';

export const sketchBytes = 512;
const bits = sketchBytes * 8;
const rounds = 3;

/** pgvector's limit. */
export const widestVector = 16_000;

/** Fixed for good: a stored sketch is comparable only with one made from the same signs. */
let coins: Buffer | undefined;

/** Rounded, since digits beyond what Postgres keeps would only double the text that it parses. */
export function normalised(vector: number[]): number[] {
  const length = Math.sqrt(vector.reduce((sum, value) => sum + value * value, 0)) || 1;
  return vector.map((value) => Math.round((value / length) * 1e7) / 1e7);
}

/**
 * The signs of a vector under random rotations (SimHash). The share of bits in
 * which two sketches differ estimates the angle between their vectors, at any width, sparse or dense.
 */
export function sketchOf(vector: number[]): Buffer {
  coins ??= createHash('shake256', { outputLength: rounds * 2 ** 14 })
    .update('tenon sketch')
    .digest();
  const size = 2 ** Math.ceil(Math.log2(Math.max(vector.length, 256)));
  const values = new Float32Array(Math.max(size, bits));
  for (let start = 0; start < values.length; start += size) values.set(vector, start);
  for (let round = 0; round < rounds; round++) {
    const signs = coins.subarray(round * values.length);
    for (let at = 0; at < values.length; at++) values[at] = (values[at] ?? 0) * (((signs[at] ?? 0) & 2) - 1);
    hadamard(values, size);
  }
  const sketch = Buffer.alloc(bits / 8);
  for (let at = 0; at < bits; at++)
    sketch[at >> 3] = (sketch[at >> 3] ?? 0) | (Number((values[at] ?? 0) > 0) << (at & 7));
  return sketch;
}

/** Transforms each block of `size` values in place. */
function hadamard(values: Float32Array, size: number): void {
  for (let half = 1; half < size; half *= 2) {
    for (let start = 0; start < values.length; start += 2 * half) {
      for (let at = start; at < start + half; at++) {
        const low = values[at] ?? 0;
        const high = values[at + half] ?? 0;
        values[at] = low + high;
        values[at + half] = low - high;
      }
    }
  }
}
