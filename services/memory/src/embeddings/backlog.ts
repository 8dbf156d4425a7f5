import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { embedScopeJob, hasCode, messageOf, type Owner, truncate } from '@tenon/contracts';
import { Jobs } from '@tenon/jobs';
import { log, repeat, sha256 } from '@tenon/runtime';
import { ConfigsStore } from '@tenon/tenancy';
import { callerFor } from '../memories/scopes.ts';
import { Embedder, type StoredVector } from './embedder.ts';
import { type Batch, EmbeddingsStore, type ScopeRef } from './embeddings.store.ts';

const batchSize = 128;
/** Then the scope goes to the back of the queue, so that a large import does not hold up other tenants. */
const turnMs = 20_000;

type Embed = (texts: string[]) => Promise<StoredVector[]>;

/** Embeds each scope's chunks in the order of their numbers. The cursor is in Postgres; jobs only wake it. */
@Injectable()
export class Backlog implements OnModuleInit, OnModuleDestroy {
  private readonly stopping = new AbortController();
  private stopSweeping?: () => Promise<void>;

  constructor(
    private readonly store: EmbeddingsStore,
    private readonly embedder: Embedder,
    private readonly configs: ConfigsStore,
    private readonly jobs: Jobs,
  ) {}

  onModuleInit(): void {
    this.jobs.work(embedScopeJob, 4, (scope) => this.fill(scope));
    this.stopSweeping = repeat('sweeping for embeddings', 1000, async () => {
      for (const { tenant, owner } of await this.store.due()) this.wake(tenant, owner);
    });
  }

  async onModuleDestroy(): Promise<void> {
    this.stopping.abort();
    await this.stopSweeping?.();
  }

  wake(tenant: string, owner: Owner): void {
    this.jobs.wake(embedScopeJob, { tenant, owner }, { jobId: `${tenant}-${sha256(owner)}` });
  }

  private async fill(scope: ScopeRef): Promise<void> {
    const until = Date.now() + turnMs;
    try {
      while (Date.now() < until && !this.stopping.signal.aborted) {
        const batch = await this.store.next(scope, batchSize);
        if (!batch) return;
        await this.embed(scope, batch);
      }
    } catch (error) {
      if (this.stopping.signal.aborted) return;
      log.warn({ tenant: scope.tenant, cause: messageOf(error) }, 'put off embedding memories');
      await this.store.postpone(scope, messageOf(error));
    }
  }

  private async embed(scope: ScopeRef, batch: Batch): Promise<void> {
    const config = await this.configs.at(scope.tenant, batch.config_version);
    const embed: Embed = (texts) =>
      this.embedder.embed(callerFor(scope.tenant, scope.owner), config, texts, this.stopping.signal);
    const texts = [...new Set(batch.chunks.flatMap(({ content }) => content ?? []))];
    const found = new Map(texts.length > 0 ? await embedAround(texts, embed) : []);
    await this.store.store(scope, config.settings.models.embedding, batch, found);
  }
}

/** One text that the provider refuses must not block those after it. It is found by halving, then shortened or left out. */
async function embedAround(texts: string[], embed: Embed): Promise<[string, StoredVector][]> {
  try {
    return (await embed(texts)).map((vector, index) => [texts[index] ?? '', vector]);
  } catch (error) {
    const status = hasCode(error, 'provider_error') ? Number(error.details?.status) : 0;
    if (![400, 413, 422].includes(status) && !hasCode(error, 'context_overflow')) throw error;
  }
  const half = texts.length >> 1;
  if (half > 0)
    return [
      ...(await embedAround(texts.slice(0, half), embed)),
      ...(await embedAround(texts.slice(half), embed)),
    ];

  // If this fails too, the fault is not the text's.
  await embed(['test']);
  const [text = ''] = texts;
  const shorter = text.length > 200 ? await embedAround([truncate(text, text.length >> 1)], embed) : [];
  return shorter.map(([, vector]) => [text, vector]);
}
