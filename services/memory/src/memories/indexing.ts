import { setImmediate } from 'node:timers/promises';
import type { Owner } from '@tenon/contracts';
import { chunkLength, chunksOf } from '../text/chunks.ts';
import { dateTermsOf } from '../text/dates.ts';
import { labelTermsOf, termsOf } from '../text/terms.ts';
import type { NewMemory } from './memory-row.ts';

/** What the bits of a posting can hold. */
const most = { count: 1023, length: 4095 } as const;

export interface NewChunk {
  memory_id: string;
  owner: Owner;
  thread: string | null;
  part: number;
  length: number;
  content: string;
  /** Joined by spaces, like their counts. */
  terms: string;
  counts: string;
}

/** Pauses now and then, since this process may also be renewing the leases of runs. */
export async function toChunks(memories: NewMemory[]): Promise<NewChunk[]> {
  const chunks: NewChunk[] = [];
  for (const { id, owner, content: whole, at, thread: named } of memories) {
    const thread = named ?? (whole.length > chunkLength ? id : null);
    const dates = dateTermsOf(at);
    let part = 0;
    for (const content of chunksOf(whole)) {
      const words = termsOf(content);
      const counts = new Map([...dates, ...labelTermsOf(content)].map((term) => [term, 1]));
      for (const word of words) counts.set(word, Math.min((counts.get(word) ?? 0) + 1, most.count));
      chunks.push({
        memory_id: id,
        owner,
        thread,
        part: part++,
        length: Math.min(words.length, most.length),
        content,
        terms: [...counts.keys()].join(' '),
        counts: [...counts.values()].join(' '),
      });
      if (chunks.length % 50 === 0) await setImmediate();
    }
  }
  return chunks;
}
