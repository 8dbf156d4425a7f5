import type { Api, Json } from '@tenon/testing';
import { expect } from 'vitest';

export const withEmbedder = {
  provider: { models: { big: {}, quick: {}, vec: { kind: 'embedding' }, other: { kind: 'embedding' } } },
};

/** Saves items, of which a string is the content, and returns their ids. */
export async function remember(api: Api, ...items: (string | object)[]): Promise<string[]> {
  const body = { items: items.map((item) => (typeof item === 'string' ? { content: item } : item)) };
  return (await api.post('/v1/memories', body)).data.map(({ id }: Json) => id);
}

export function search(api: Api, query: string, options: object = {}): Promise<Json> {
  return api.post('/v1/memories/search', { query, ...options });
}

export async function found(api: Api, query: string, options: object = {}): Promise<string[]> {
  return (await search(api, query, options)).data.map(({ content }: Json) => content);
}

export async function untilEmbedded(api: Api): Promise<void> {
  await expect
    .poll(async () =>
      (await api.get('/v1/memories/status')).data.filter(({ unembedded }: Json) => unembedded > 0),
    )
    .toEqual([]);
}

export async function kept(api: Api, query: string = ''): Promise<Json[]> {
  return (await api.get(`/v1/memories?${query}`)).data;
}
