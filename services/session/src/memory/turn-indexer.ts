import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { agents, featureOptions, indexTurns, messageOf, type PastTurn } from '@tenon/contracts';
import { log, repeat } from '@tenon/runtime';
import { ConfigsStore, type TenantConfig } from '@tenon/tenancy';
import { type ClaimedRuns, UnindexedRunsStore } from './unindexed-runs.store.ts';

const batchSize = 200;
const longestTurn = 20_000;

/** Hands ended runs to the memory service in batches. They wait in Postgres until it has stored them. */
@Injectable()
export class TurnIndexer implements OnModuleInit, OnModuleDestroy {
  private stopping = false;
  private stop?: () => Promise<void>;

  constructor(
    private readonly store: UnindexedRunsStore,
    private readonly configs: ConfigsStore,
    private readonly bus: Bus,
  ) {}

  onModuleInit(): void {
    this.stop = repeat('indexing past conversation', 1000, () => this.sweep());
  }

  async onModuleDestroy(): Promise<void> {
    this.stopping = true;
    await this.stop?.();
  }

  /** Tenants take turns, a batch each. */
  private async sweep(): Promise<void> {
    for (let more = true; more;) {
      more = false;
      for (const tenant of await this.store.tenants()) {
        if (this.stopping) return;
        try {
          if ((await this.indexBatch(tenant)) === batchSize) more = true;
        } catch (error) {
          log.warn({ tenant, cause: messageOf(error) }, 'put off indexing past conversation');
        }
      }
    }
  }

  private async indexBatch(tenant: string): Promise<number> {
    const { ids, config_version, runs } = await this.store.claim(tenant, batchSize, longestTurn);
    const turns = runs.length > 0 ? toTurns(runs, await this.configs.at(tenant, config_version)) : [];
    if (turns.length > 0) await this.bus.call(indexTurns, { tenant, config_version, turns });
    await this.store.finish(tenant, ids);
    return ids.length;
  }
}

function toTurns(runs: ClaimedRuns['runs'], config: TenantConfig): PastTurn[] {
  if (!config.settings.memory.conversation.enabled) return [];
  return runs.flatMap(({ agent: name, content, ...run }) => {
    const agent = config.all(agents).get(name);
    const isWanted = agent && featureOptions(agent, 'memory')?.index_conversation;
    return isWanted && content ? [{ ...run, content: config.redact(content) }] : [];
  });
}
