import { readJson, type SearchBackEnd, type SearchRequest, TenonError } from '@tenon/contracts';
import { z } from 'zod';
import type { WebRequest } from './download.ts';

export interface Hit {
  title: string;
  url: string;
  snippet: string;
}

interface Dialect {
  request(search: SearchRequest): WebRequest;
  /** The path to the list of results, and the names of a result's URL and snippet. */
  results: [path: string[], url: string, snippet: string];
}

function bearer({ api_key }: SearchBackEnd): Record<string, string> {
  return api_key ? { authorization: `Bearer ${api_key}` } : {};
}

function withQuery(base: string, query: Record<string, string>): URL {
  const url = new URL(base);
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  return url;
}

const dialects: Record<SearchBackEnd['kind'], Dialect> = {
  tavily: {
    request: ({ backEnd, query, max_results }) => ({
      url: backEnd.url ?? 'https://api.tavily.com/search',
      headers: bearer(backEnd),
      body: { query, max_results },
    }),
    results: [['results'], 'url', 'content'],
  },
  brave: {
    request: ({ backEnd, query, max_results }) => ({
      url: withQuery(backEnd.url ?? 'https://api.search.brave.com/res/v1/web/search', {
        q: query,
        count: String(max_results),
      }),
      headers: { accept: 'application/json', 'x-subscription-token': backEnd.api_key ?? '' },
    }),
    results: [['web', 'results'], 'url', 'description'],
  },
  serper: {
    request: ({ backEnd, query, max_results }) => ({
      url: backEnd.url ?? 'https://google.serper.dev/search',
      headers: { 'x-api-key': backEnd.api_key ?? '' },
      body: { q: query, num: max_results },
    }),
    results: [['organic'], 'link', 'snippet'],
  },
  searxng: {
    request: ({ backEnd, query }) => ({
      url: withQuery((backEnd.url ?? '').replace(/(\/search)?\/*$/, '/search'), { q: query, format: 'json' }),
      headers: bearer(backEnd),
    }),
    results: [['results'], 'url', 'content'],
  },
  json: {
    request: ({ backEnd, query, max_results }) => ({
      url: backEnd.url ?? '',
      headers: bearer(backEnd),
      body: { query, max_results },
    }),
    results: [['results'], 'url', 'snippet'],
  },
};

/** A redirect is refused, since it could carry the key to another host. */
export function searchRequest(search: SearchRequest): WebRequest {
  return { ...dialects[search.backEnd.kind].request(search), redirect: 'error' };
}

const Results = z.array(z.record(z.string(), z.unknown()));
const Text = z.string().catch('');

export function readHits({ kind }: SearchBackEnd, bytes: Buffer): Hit[] {
  const [path, url, snippet] = dialects[kind].results;
  const found = path.reduce(
    (value, key) => (value as Record<string, unknown> | null)?.[key],
    readJson(bytes, 'The search service’s answer'),
  );
  // Brave leaves the list out when it finds nothing.
  const results = Results.safeParse(kind === 'brave' ? (found ?? []) : found);
  if (!results.success)
    throw new TenonError('tool_failed', `The search service’s answer has no list at "${path.join('.')}".`);
  return results.data.map((result) => ({
    title: Text.parse(result.title),
    url: Text.parse(result[url]),
    snippet: Text.parse(result[snippet]),
  }));
}
