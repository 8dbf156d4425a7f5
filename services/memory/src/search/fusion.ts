import { byScore, type Ranked } from './bm25.ts';

/**
 * A weighted sum of scores scaled to 0..1. Unlike a fusion of ranks, it keeps a clear winner of one list,
 * such as a chunk that is not yet embedded, ahead of what is mediocre in both.
 */
export function fuse(text: Ranked[], vector: Ranked[], vectorWeight: number): Ranked[] {
  const fused = new Map<string, Ranked>();
  const add = (list: Ranked[], weight: number, floor: number): void => {
    const range = (list[0]?.score ?? 0) - floor;
    for (const { owner, number, score } of list) {
      const key = `${number} ${owner}`;
      const share = range > 0 ? (score - floor) / range : 1;
      fused.set(key, { owner, number, score: (fused.get(key)?.score ?? 0) + weight * share });
    }
  };
  add(text, 1 - vectorWeight, 0);
  // Where unrelated texts lie depends on the model, so the last candidate stands for them.
  add(vector, vectorWeight, vector.at(-1)?.score ?? 0);
  return [...fused.values()].toSorted(byScore);
}
