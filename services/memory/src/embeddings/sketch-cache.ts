import { Injectable } from '@nestjs/common';
import { Environment } from '@tenon/runtime';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { EmbeddingsStore, type ScopeState } from './embeddings.store.ts';
import { SketchList } from './sketch-list.ts';
import { sketchBytes } from './sketch.ts';

const Variables = z.object({ TENON_MEMORY_CACHE_MB: z.coerce.number().int().min(1).default(256) });

interface Loaded {
  list: SketchList;
  /** The model and the round of embedding. Within one, a scope's vectors are only appended or deleted. */
  basis: string;
  through: number;
}

/**
 * Sketches are scanned here because Postgres spends over a microsecond on each row. They only nominate
 * chunks: one that was deleted since is gone when Postgres compares them.
 */
@Injectable()
export class SketchCache {
  private readonly scopes: LRUCache<string, Promise<Loaded>>;

  constructor(
    private readonly store: EmbeddingsStore,
    environment: Environment,
  ) {
    this.scopes = new LRUCache({ maxSize: environment.read(Variables).TENON_MEMORY_CACHE_MB * 2 ** 20 });
  }

  /** Loads of one scope follow one another, so that each adds only what is new. */
  async of(tenant: string, state: ScopeState): Promise<SketchList> {
    const key = `${tenant} ${state.owner}`;
    const loading = this.catchUp(tenant, state, this.scopes.get(key));
    this.scopes.set(key, loading, { size: (state.chunks + 1) * sketchBytes });
    return (await loading).list;
  }

  private async catchUp(tenant: string, state: ScopeState, earlier?: Promise<Loaded>): Promise<Loaded> {
    const basis = `${state.embedding_model} ${state.embedding_round}`;
    const known = await earlier?.catch(() => undefined);
    // Deleted chunks take candidates' places, so the list is read afresh before they are many.
    const isUsable = known?.basis === basis && known.list.count <= state.chunks + 50;
    if (isUsable && known.through >= state.embedded_through) return known;

    const list = isUsable ? known.list : new SketchList();
    for (;;) {
      const records = await this.store.sketches(tenant, state, list.last);
      if (records.length === 0) return { list, basis, through: state.embedded_through };
      list.append(records);
    }
  }
}
