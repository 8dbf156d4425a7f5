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

export interface ScopeState {
  owner: Owner;
  chunks: number;
  embedding_model: string | null;
  embedding_error: string | null;
  embedding_round: string;
  embedded_through: number;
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
      ...(content === null ? { cached: true } : toColumns(found.get(content))),
    }));
    const model = found.values().next().value?.model ?? batch.model;
    const args = { owner, setting, model, after: batch.after, through: vectors.at(-1)?.number, vectors };
    return this.database.call({ tenant, owners: [owner] }, 'store_vectors', args);
  }

  postpone({ tenant, owner }: ScopeRef, error: string): Promise<void> {
    return this.database.call({ tenant, owners: [owner] }, 'postpone_embedding', { owner, error });
  }

  restart(scope: Scope, model: string): Promise<void> {
    return this.database.call(scope, 'restart_embedding', { model });
  }

  states(scope: Scope): Promise<ScopeState[]> {
    return this.database.call(scope, 'scope_states');
  }

  /** The next page of records, each a chunk's number and its sketch. Empty after the last. */
  async sketches(tenant: string, state: ScopeState, after: number): Promise<Buffer> {
    const { owner, embedding_model: model, embedded_through: through } = state;
    const page = await this.database.call<string | null>({ tenant, owners: [owner] }, 'read_sketches', {
      owner,
      model,
      after,
      through,
    });
    return Buffer.from(page ?? '', 'base64');
  }

  compare(
    scope: Scope,
    chunks: Record<string, number[]>,
    { model, embedding }: StoredVector,
    limit: number,
  ): Promise<Ranked[]> {
    return this.database.call(scope, 'compare_vectors', { chunks, model, embedding, limit });
  }

  async status(scope: Scope): Promise<MemoryStatus[]> {
    const waiting = await this.database.call<Record<string, number>>(scope, 'count_unembedded');
    const states = await this.states(scope);
    return states.map(({ owner, chunks, embedding_model, embedding_error }) => ({
      ...placeOf(owner),
      chunks,
      unembedded: waiting[owner] ?? 0,
      embedding_model,
      embedding_error,
    }));
  }
}

function toColumns(vector?: StoredVector): object | undefined {
  return vector && { embedding: vector.embedding, sketch: `\\x${vector.sketch.toString('hex')}` };
}
