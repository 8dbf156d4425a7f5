import type { Owner } from '@tenon/contracts';

const k1 = 1.2;
const b = 0.5;

export const blockSize = 1024;

export interface ChunkRef {
  owner: Owner;
  number: number;
}

export interface Ranked extends ChunkRef {
  score: number;
}

/** One scope's share of the index. */
export interface ScopePostings {
  owner: Owner;
  last_chunk: number;
  chunks: number;
  length: number;
  /** Each term's list, in pieces that end where a block does. */
  postings: Map<string, Buffer[]>;
}

/** A block is its number, the length of its entries, and those. */
export function* blocksOf(list: Buffer): Generator<{ block: number; start: number; end: number }> {
  for (let start = 0, end = 0; start < list.length; start = end) {
    end = start + 8 + list.readUInt32BE(start + 4);
    yield { block: list.readUInt32BE(start), start, end };
  }
}

export function saturate(frequency: number): number {
  return (frequency * (k1 + 1)) / (frequency + k1);
}

/** Of two equal chunks, the one added later comes first. */
export function byScore(x: Ranked, y: Ranked): number {
  return y.score - x.score || y.number - x.number;
}

/** BM25 over the scopes of one search. Its statistics are theirs alone, so a score reveals nothing of any other. */
export class Bm25 {
  private readonly holders = new Map<string, number>();
  private readonly chunks: number;
  private readonly meanLength: number;

  constructor(private readonly scopes: ScopePostings[]) {
    this.chunks = scopes.reduce((sum, { chunks }) => sum + chunks, 0);
    this.meanLength = scopes.reduce((sum, { length }) => sum + length, 0) / this.chunks || 1;
    for (const [term, lists] of scopes.flatMap(({ postings }) => [...postings])) {
      let holders = this.holders.get(term) ?? 0;
      for (const list of lists) for (const { start, end } of blocksOf(list)) holders += (end - start - 8) / 4;
      this.holders.set(term, holders);
    }
  }

  rarity(term: string): number {
    const holders = this.holders.get(term) ?? 0;
    return Math.log(1 + (this.chunks - holders + 0.5) / (holders + 0.5));
  }

  /** Visits each chunk that holds a term, with the term's count weighed against the chunk's length. */
  each(owner: Owner, term: string, visit: (number: number, frequency: number) => void): void {
    for (const list of this.scopes.find((scope) => scope.owner === owner)?.postings.get(term) ?? []) {
      const view = new DataView(list.buffer, list.byteOffset, list.length);
      for (const { block, start, end } of blocksOf(list)) {
        for (let at = start + 8; at < end; at += 4) {
          const entry = view.getUint32(at);
          const frequency = ((entry >>> 12) & 1023) / (1 - b + (b * (entry & 4095)) / this.meanLength);
          visit(block * blockSize + (entry >>> 22), frequency);
        }
      }
    }
  }

  best(terms: ReadonlyMap<string, number>, count: number): Ranked[] {
    let best: Ranked[] = [];
    let floor = 0;
    for (const { owner, last_chunk } of this.scopes) {
      const scores = new Float32Array(last_chunk + 1);
      for (const [term, weight] of terms) {
        const worth = weight * this.rarity(term);
        this.each(owner, term, (number, frequency) => {
          scores[number] = (scores[number] ?? 0) + worth * saturate(frequency);
        });
      }
      for (let number = last_chunk; number > 0; number--) {
        const score = scores[number] ?? 0;
        if (score <= floor || best.push({ owner, number, score }) < 2 * count) continue;
        best = best.toSorted(byScore).slice(0, count);
        floor = best.at(-1)?.score ?? 0;
      }
    }
    return best.toSorted(byScore).slice(0, count);
  }
}
