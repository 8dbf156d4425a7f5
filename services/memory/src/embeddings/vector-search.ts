import { Injectable } from '@nestjs/common';
import { type MemoryQuery, messageOf, truncate } from '@tenon/contracts';
import { LRUCache } from 'lru-cache';
import type { Ranked } from '../search/bm25.ts';
import type { Searcher } from '../search/search.service.ts';
import { chunkLength } from '../text/chunks.ts';
import { Embedder, type StoredVector } from './embedder.ts';
import { EmbeddingsStore } from './embeddings.store.ts';
import { SketchCache } from './sketch-cache.ts';

const patienceSeconds = 3;

export interface Nearest {
  /** Absent if the search must fall back to text. */
  chunks?: Ranked[];
  notices: string[];
}

@Injectable()
export class VectorSearch {
  private readonly queries = new LRUCache<string, StoredVector>({ max: 500, ttl: 300_000 });

  constructor(
    private readonly store: EmbeddingsStore,
    private readonly embedder: Embedder,
    private readonly sketches: SketchCache,
  ) {}

  async nearest(searcher: Searcher, query: MemoryQuery, depth: number): Promise<Nearest> {
    const { caller, config, scope } = searcher;
    if (config.settings.models.embedding === null)
      return fallBack('the tenant has no embedding model (models.embedding)');

    // By user, so that the time of an answer does not tell what another has asked.
    const key = JSON.stringify([config.id, config.version, caller.user, query.query]);
    const cached = this.queries.get(key);
    const vector = cached ?? (await this.embed(searcher, query.query));
    if (typeof vector === 'string') return fallBack(vector);
    if (!cached) this.queries.set(key, vector);

    const scopes = await this.store.states(scope);
    const changed = scopes.some(
      ({ embedding_model }) => embedding_model !== null && embedding_model !== vector.model,
    );
    if (changed && cached) {
      this.queries.delete(key);
      return this.nearest(searcher, query, depth);
    }
    if (changed) await this.store.restart(scope, vector.model);
    const candidates: Record<string, number[]> = {};
    for (const state of scopes.filter(({ embedding_model }) => embedding_model === vector.model))
      candidates[state.owner] = (await this.sketches.of(scope.tenant, state)).closest(
        vector.sketch,
        query.limit,
        depth,
      );
    const chunks = await this.store.compare(scope, candidates, vector, depth);
    const isBehind = changed || scopes.some(({ behind }) => behind);
    return {
      chunks,
      notices: isBehind ? ['Some memories are not embedded yet, and are found only by their text.'] : [],
    };
  }

  /** The vector, or why there is none. */
  private async embed({ caller, config }: Searcher, text: string): Promise<StoredVector | string> {
    const signal = AbortSignal.timeout(patienceSeconds * 1000);
    try {
      const [vector] = await this.embedder.embed(caller, config, [truncate(text, chunkLength)], signal);
      return vector ?? 'the embedding model gave no vector';
    } catch (error) {
      return signal.aborted
        ? `the embedding model did not answer within ${patienceSeconds} s`
        : `the embedding model is unavailable (${messageOf(error)})`;
    }
  }
}

function fallBack(cause: string): Nearest {
  return { notices: [`Searched by text alone: ${cause}.`] };
}
