import { Injectable } from '@nestjs/common';
import type { Owner, Scope } from '@tenon/contracts';
import { LRUCache } from 'lru-cache';
import { blocksOf, blockSize, type ScopePostings } from './bm25.ts';
import { SearchStore, type StoredPostings } from './search.store.ts';

/** A shorter list is read from Postgres as fast as it is looked after here. */
const shortestKept = 8 * 1024;

interface Kept {
  basis: string;
  /** `list` holds the blocks before this one. */
  next_block: number;
  list: Buffer;
}

/**
 * Keeps the full blocks of common terms, which only a delete changes. Such a list is up to four bytes for
 * each chunk of its scope, and reading those for every search spends more time in the garbage collector than in ranking.
 */
@Injectable()
export class PostingsCache {
  private readonly kept = new LRUCache<string, Kept>({
    maxSize: 64 * 2 ** 20,
    sizeCalculation: ({ list }) => list.length,
  });

  constructor(private readonly store: SearchStore) {}

  async read(scope: Scope, terms: string[]): Promise<ScopePostings[]> {
    const keyOf = (owner: Owner, term: string): string => JSON.stringify([scope.tenant, owner, term]);
    const known = scope.owners.flatMap((owner) =>
      terms.flatMap((term) => {
        const kept = this.kept.get(keyOf(owner, term));
        return kept ? [{ owner, term, ...kept }] : [];
      }),
    );
    const scopes = await this.store.postings(
      scope,
      terms,
      known.map(({ list: _list, ...place }) => place),
    );
    return scopes.map((stored) => {
      const lists = terms.map((term) => {
        const kept = known.find(
          (each) => each.owner === stored.owner && each.term === term && each.basis === stored.basis,
        );
        return [term, this.join(keyOf(stored.owner, term), stored, kept, stored.postings[term])] as const;
      });
      return { ...stored, postings: new Map(lists) };
    });
  }

  private join(
    key: string,
    stored: StoredPostings,
    kept: Kept | undefined,
    base64?: string | null,
  ): Buffer[] {
    const fresh = Buffer.from(base64 ?? '', 'base64');
    const parts = kept ? [kept.list, fresh] : [fresh];
    const next_block = Math.floor(stored.last_chunk / blockSize);
    const full = blocksOf(fresh).find(({ block }) => block >= next_block)?.start ?? fresh.length;
    const length = (kept?.list.length ?? 0) + full;
    if (full > 0 && length >= shortestKept)
      this.kept.set(key, { basis: stored.basis, next_block, list: Buffer.concat(parts, length) });
    return parts;
  }
}
