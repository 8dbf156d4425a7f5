import { Injectable } from '@nestjs/common';
import type { Caller, FoundMemory, MemoryQuery, MemoryResults, Scope } from '@tenon/contracts';
import type { TenantConfig } from '@tenon/tenancy';
import { expiredBefore } from '../conversation/expiry.ts';
import { VectorSearch } from '../embeddings/vector-search.ts';
import { Bm25, type Ranked } from './bm25.ts';
import { fuse } from './fusion.ts';
import { PostingsCache } from './postings-cache.ts';
import { SearchStore } from './search.store.ts';
import { parseQuery } from './text-query.ts';
import { rankInContext, reach } from './thread-ranking.ts';

const deepest = 4000;
const hop = { from: 10, each: 4, share: 0.6 } as const;

export interface Searcher {
  caller: Caller;
  scope: Scope;
  config: TenantConfig;
}

@Injectable()
export class SearchService {
  constructor(
    private readonly store: SearchStore,
    private readonly postings: PostingsCache,
    private readonly vectors: VectorSearch,
  ) {}

  async search(searcher: Searcher, query: MemoryQuery): Promise<MemoryResults> {
    const expired = expiredBefore(searcher.config);
    const results: MemoryResults =
      query.mode === 'keyword'
        ? { data: await this.store.literal(searcher.scope, query, expired), mode: 'keyword', notices: [] }
        : await this.ranked(searcher, query, expired, Math.max(60, query.limit * 2));
    return { ...results, data: await this.followGraph(searcher.scope, results.data, query.limit) };
  }

  private async ranked(
    searcher: Searcher,
    query: MemoryQuery,
    expired: string,
    depth: number,
  ): Promise<MemoryResults> {
    const { scope, config } = searcher;
    const wantsVectors =
      query.mode === 'vector' || (query.mode === 'hybrid' && config.settings.models.embedding !== null);
    const [nearest, text] = await Promise.all([
      wantsVectors ? this.vectors.nearest(searcher, query, depth) : undefined,
      query.mode === 'vector' ? undefined : this.byText(scope, query.query, depth),
    ]);
    const chunks =
      text && nearest?.chunks
        ? fuse(text, nearest.chunks, config.settings.memory.vector_weight)
        : (nearest?.chunks ?? text ?? (await this.byText(scope, query.query, depth)));

    const data = await this.store.read(scope, chunks, query, expired);
    // The best chunks may all be of one document, or have expired.
    if (data.length < query.limit && chunks.length >= depth && depth < deepest) {
      return this.ranked(searcher, query, expired, Math.min(depth * 8, deepest));
    }
    return { data, mode: nearest?.chunks ? query.mode : 'fts', notices: nearest?.notices ?? [] };
  }

  private async byText(scope: Scope, text: string, depth: number): Promise<Ranked[]> {
    const query = parseQuery(text, new Date());
    const terms = new Map([...query.words, ...query.dates]);
    if (terms.size === 0) return [];
    const index = new Bm25(await this.postings.read(scope, [...terms.keys(), ...query.labels]));
    const matches = index.best(terms, depth);
    if (matches.length === 0) return [];
    return rankInContext(index, query, matches, await this.store.neighbours(scope, matches, reach));
  }

  private async followGraph(scope: Scope, found: FoundMemory[], limit: number): Promise<FoundMemory[]> {
    const facts = found.filter(({ fact }) => fact !== null).slice(0, hop.from);
    if (facts.length === 0) return found;
    const scores = new Map(facts.map(({ id, score }) => [id, score]));
    const results = [...found];
    for (const linked of await this.store.linkedFacts(scope, [...scores.keys()], hop.each)) {
      const score = hop.share * (scores.get(linked.via ?? '') ?? 0);
      const known = results.findIndex(({ id }) => id === linked.id);
      if (known === -1) results.push({ ...linked, score });
      else if (score > (results[known]?.score ?? 0)) results[known] = { ...linked, score };
    }
    return results.toSorted((x, y) => y.score - x.score).slice(0, limit);
  }
}
