import { Injectable } from '@nestjs/common';
import type { FoundMemory, MemoryQuery, Scope } from '@tenon/contracts';
import { Database } from '@tenon/database';
import { type MemoryRow, toMemory } from '../memories/memory-row.ts';
import type { ChunkRef, Ranked, ScopePostings } from './bm25.ts';
import type { Neighbourhood } from './thread-ranking.ts';

type Scored = { memory: MemoryRow; score: number }[];

export interface StoredPostings extends Omit<ScopePostings, 'postings'> {
  basis: string;
  /** In base64. */
  postings: Record<string, string | null>;
}

@Injectable()
export class SearchStore {
  constructor(private readonly database: Database) {}

  postings(scope: Scope, terms: string[], known: object[]): Promise<StoredPostings[]> {
    return this.database.call(scope, 'read_postings', { terms, known });
  }

  neighbours(scope: Scope, chunks: ChunkRef[], reach: number): Promise<Neighbourhood[]> {
    return this.database.call(scope, 'read_neighbours', { chunks, reach });
  }

  async read(
    scope: Scope,
    chunks: Ranked[],
    { passages, limit }: MemoryQuery,
    expired: string,
  ): Promise<FoundMemory[]> {
    return toFound(await this.database.call(scope, 'read_ranked', { chunks, passages, limit, expired }));
  }

  async literal(scope: Scope, { query: text, limit }: MemoryQuery, expired: string): Promise<FoundMemory[]> {
    return toFound(await this.database.call(scope, 'find_literal', { text, limit, expired }));
  }

  async linkedFacts(scope: Scope, ids: string[], each: number): Promise<Omit<FoundMemory, 'score'>[]> {
    const rows = await this.database.call<{ memory: MemoryRow; via: string }[]>(scope, 'follow_facts', {
      ids,
      each,
    });
    return rows.map(({ memory, via }) => ({ ...toMemory(memory), via }));
  }
}

function toFound(rows: Scored): FoundMemory[] {
  return rows.map(({ memory, score }) => ({ ...toMemory(memory), score }));
}
