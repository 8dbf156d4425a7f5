import { Injectable } from '@nestjs/common';
import type { MemoryStatus, Owner, Scope } from '@tenon/contracts';
import { Database } from '@tenon/database';
import { placeOf } from '../memories/scopes.ts';
import type { Ranked } from '../search/bm25.ts';
import type { StoredVector } from './embedder.ts';

export interface ScopeRef {
  tenant: string;
  owner: Owner;
}

export interface Batch {
  after: number;
  model: string | null;
  config_version: number;
  /** A chunk comes without its text if the scope has a vector of that text. */
  chunks: { number: number; digest: string; content: string | null }[];
}

interface ScopeState {
  owner: Owner;
  chunks: number;
  embedding_model: string | null;
  embedding_error: string | null;
  behind: boolean;
}

@Injectable()
export class EmbeddingsStore {
  constructor(private readonly database: Database) {}

  due(): Promise<ScopeRef[]> {
    return this.database.lookup('scopes_to_embed');
  }

  next({ tenant, owner }: ScopeRef, limit: number): Promise<Batch | null> {
    return this.database.call({ tenant, owners: [owner] }, 'next_to_embed', { owner, limit });
  }

  /** `found` has the vectors by their texts. A text that is missing from it is passed over. */
  store(
    { tenant, owner }: ScopeRef,
    setting: string | null,
    batch: Batch,
    found: Map<string, StoredVector>,
  ): Promise<void> {
    const vectors = batch.chunks.map(({ number, digest, content }) => ({
      number,
      digest,
      ...(content === null ? { cached: true } : found.get(content)),
    }));
    const model = found.values().next().value?.model ?? batch.model;
    const args = { owner, setting, model, after: batch.after, vectors };
    return this.database.call({ tenant, owners: [owner] }, 'store_vectors', args);
  }

  postpone({ tenant, owner }: ScopeRef, error: string): Promise<void> {
    return this.database.call({ tenant, owners: [owner] }, 'postpone_embedding', { owner, error });
  }

  restart(scope: Scope, model: string): Promise<void> {
    return this.database.call(scope, 'restart_embedding', { model });
  }

  nearest(
    scope: Scope,
    vector: StoredVector,
    limit: number,
    depth: number,
  ): Promise<{ chunks: Ranked[]; scopes: ScopeState[] }> {
    return this.database.call(scope, 'find_nearest', { ...vector, limit, depth });
  }

  async status(scope: Scope): Promise<MemoryStatus[]> {
    const waiting = await this.database.call<Record<string, number>>(scope, 'count_unembedded');
    const states = await this.database.call<ScopeState[]>(scope, 'scope_states');
    return states.map(({ owner, chunks, embedding_model, embedding_error }) => ({
      ...placeOf(owner),
      chunks,
      unembedded: waiting[owner] ?? 0,
      embedding_model,
      embedding_error,
    }));
  }
}
