import type { Owner } from '@tenon/contracts';
import { type Bm25, byScore, type ChunkRef, type Ranked, saturate } from './bm25.ts';
import type { TextQuery } from './text-query.ts';

/** How much a term counts when it is one or two chunks away. An answer follows its question, so earlier counts more. */
const earlierShares = [0.4, 0.2];
const laterShares = [0.2, 0.1];
/** How much a term counts when it is anywhere in the chunk's thread. */
const threadShare = 0.3;
/** For a chunk whose label, such as its speaker, the query names. */
const labelBoost = 1.25;

export const reach: number = earlierShares.length;

export interface Neighbourhood extends ChunkRef {
  thread: string;
  before: number[];
  after: number[];
}

interface Candidate extends ChunkRef {
  frequencies: Map<string, number>;
  previous?: Candidate;
  next?: Candidate;
  /** Each term's highest frequency among the thread's candidates. */
  thread?: Map<string, number>;
}

/**
 * Ranks the best matches and their neighbours again, each read in its context. As with the fields of BM25F,
 * frequencies are added before they saturate, so neighbours help most by supplying the terms that a chunk lacks.
 */
export function rankInContext(
  index: Bm25,
  query: TextQuery,
  matches: ChunkRef[],
  around: Neighbourhood[],
): Ranked[] {
  const scopes = gather(matches, around);
  for (const [owner, candidates] of scopes) {
    for (const term of [...query.words.keys(), ...query.dates.keys(), ...query.labels]) {
      index.each(owner, term, (number, frequency) => {
        const candidate = candidates.get(number);
        candidate?.frequencies.set(term, frequency);
        candidate?.thread?.set(term, Math.max(frequency, candidate.thread.get(term) ?? 0));
      });
    }
  }
  return [...scopes.values()]
    .flatMap((candidates) => [...candidates.values()])
    .map((candidate) => ({
      owner: candidate.owner,
      number: candidate.number,
      score: scoreOf(candidate, index, query),
    }))
    .filter(({ score }) => score > 0)
    .toSorted(byScore);
}

function gather(matches: ChunkRef[], around: Neighbourhood[]): Map<Owner, Map<number, Candidate>> {
  const scopes = new Map<Owner, Map<number, Candidate>>();
  const threads = new Map<string, Map<string, number>>();
  const candidateOf = (owner: Owner, number: number): Candidate => {
    const candidates = scopes.get(owner) ?? new Map<number, Candidate>();
    const candidate = candidates.get(number) ?? { owner, number, frequencies: new Map() };
    scopes.set(owner, candidates.set(number, candidate));
    return candidate;
  };

  for (const { owner, number } of matches) candidateOf(owner, number);
  for (const { owner, number, thread, before, after } of around) {
    const key = JSON.stringify([owner, thread]);
    if (!threads.has(key)) threads.set(key, new Map());
    const line = [...before.toReversed(), number, ...after].map((each) => candidateOf(owner, each));
    for (const [place, candidate] of line.entries()) {
      candidate.previous ??= line[place - 1];
      candidate.next ??= line[place + 1];
      candidate.thread = threads.get(key);
    }
  }
  return scopes;
}

function scoreOf(candidate: Candidate, index: Bm25, { words, dates, labels }: TextQuery): number {
  const { frequencies, thread = frequencies } = candidate;
  let score = 0;
  for (const [term, weight] of words) {
    const near =
      (frequencies.get(term) ?? 0) +
      borrowed(candidate, 'previous', earlierShares, term) +
      borrowed(candidate, 'next', laterShares, term);
    score += weight * index.rarity(term) * (saturate(near) + threadShare * saturate(thread.get(term) ?? 0));
  }
  for (const [term, weight] of dates)
    if (frequencies.has(term)) score += weight * index.rarity(term) * (1 + threadShare);
  return labels.some((label) => frequencies.has(label)) ? score * labelBoost : score;
}

function borrowed(from: Candidate, direction: 'previous' | 'next', shares: number[], term: string): number {
  let neighbour: Candidate | undefined = from;
  return shares.reduce((sum, share) => {
    neighbour = neighbour?.[direction];
    return sum + share * (neighbour?.frequencies.get(term) ?? 0);
  }, 0);
}
