// BENCH_CHUNKS sets the size of the large scope. BENCH_VECTORS=uniform takes the topics out of the vectors.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { loadavg } from 'node:os';
import { json } from 'node:stream/consumers';
import type { TenonClient } from '@tenon/client';
import {
  addMemories,
  getMemoryStatus,
  patchSettings,
  providers,
  type SearchMode,
  searchMemories,
} from '@tenon/contracts';
import { pause } from '@tenon/runtime';
import { Corpus, width } from '../corpus.ts';
import { percentile, report, throughput } from '../measure.ts';
import { Stage } from '../stage.ts';

const size = Number(process.env.BENCH_CHUNKS ?? 10_000);
const corpus = new Corpus(process.env.BENCH_VECTORS === 'uniform');

await using embedder = createServer((request, response) => {
  void json(request).then((body) => {
    const { input, encoding_format } = body as { input: string[]; encoding_format?: string };
    const data = input.map((text, index) => {
      const vector = corpus.vectors.get(text) ?? new Float32Array(width);
      return {
        index,
        embedding: encoding_format === 'base64' ? Buffer.from(vector.buffer).toString('base64') : [...vector],
      };
    });
    return response
      .setHeader('content-type', 'application/json')
      .end(JSON.stringify({ data, usage: { prompt_tokens: input.length } }));
  });
});
await once(embedder.listen(0, '127.0.0.1'), 'listening');
const host = `127.0.0.1:${(embedder.address() as AddressInfo).port}`;
const [large, small] = [corpus.chunks(size), corpus.chunks(500)];

await using stage = await Stage.open(
  `Memory: ${size} chunks of ${width} dimensions in one scope, beside a tenant with 500`,
  {
    TENON_EGRESS_ALLOW: host,
  },
);
const [big, neighbour] = [await stage.tenant('large'), await stage.tenant('small')];

await ingest(neighbour, small);
report('text ingest, one request of 1,000 at a time', { 'chunks/s': await ingest(big, large), load: load() });
await embed(neighbour, small);
report('embedding in the background', { 'chunks/s': await embed(big, large), load: load() });

for (const mode of ['fts', 'vector', 'hybrid'] as const) await time(mode, 100);
report('vector recall@10 against exact search, in %', {
  large: await recall(big, large),
  small: await recall(neighbour, small),
});
await time('keyword', 10);

function load(): number {
  return loadavg()[0] ?? 0;
}

async function ingest(client: TenonClient, chunks: string[]): Promise<number> {
  const requests = Math.ceil(chunks.length / 1000);
  const perSecond = await throughput(requests, 1, (batch) => {
    const items = chunks
      .slice(batch * 1000, (batch + 1) * 1000)
      .map((content, at) => ({ content, thread: `${batch}-${Math.floor(at / 20)}` }));
    return client.call(addMemories, { body: { items } });
  });
  return (perSecond * chunks.length) / requests;
}

async function embed(client: TenonClient, chunks: string[]): Promise<number> {
  await client.call(providers.put, {
    params: { name: 'vectors' },
    body: {
      protocol: 'openai',
      base_url: `http://${host}/v1`,
      api_key: 'bench-key',
      models: { vec: { kind: 'embedding' } },
    },
  });
  const started = performance.now();
  await client.call(patchSettings, { body: { models: { embedding: 'vectors:vec' } } });
  for (;;) {
    await pause(1000);
    const [status] = (await client.call(getMemoryStatus)).data;
    if (status?.embedding_error) throw new Error(status.embedding_error);
    if (status?.unembedded === 0) return chunks.length / ((performance.now() - started) / 1000);
  }
}

/** Every query is new, so each one is embedded. */
async function time(mode: SearchMode, count: number): Promise<void> {
  const times: number[] = [];
  for (let done = -3; done < count; done++) {
    const query = corpus.query();
    const started = performance.now();
    const found = await big.call(searchMemories, { body: { query, mode } });
    if (done >= 0) times.push(performance.now() - started);
    if (found.mode !== mode || (mode !== 'keyword' && found.data.length !== 10))
      throw new Error(`A search went wrong: ${JSON.stringify(found)}`);
  }
  report(`${mode} search over HTTP, in ms`, {
    p50: percentile(times, 0.5),
    p95: percentile(times, 0.95),
    load: load(),
  });
}

async function recall(client: TenonClient, chunks: string[]): Promise<number> {
  const queries = 40;
  let hits = 0;
  for (let done = 0; done < queries; done++) {
    const query = corpus.query();
    const { data } = await client.call(searchMemories, { body: { query, mode: 'vector' } });
    const exact = corpus.nearest(query, chunks, 10);
    hits += data.filter(({ content }) => exact.includes(content)).length;
  }
  return (10 * hits) / queries;
}
