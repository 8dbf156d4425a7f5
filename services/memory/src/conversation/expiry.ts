import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { MemorySettings } from '@tenon/contracts';
import { Environment, repeat } from '@tenon/runtime';
import { ConfigsStore, type TenantConfig } from '@tenon/tenancy';
import { z } from 'zod';
import { ConversationStore } from './conversation.store.ts';

const Variables = z.object({ TENON_MEMORY_EXPIRY_SECONDS: z.coerce.number().positive().default(600) });
const batchSize = 200;

/** Searches hide the turns before this time at once; the sweep deletes them later. */
export function expiredBefore({ settings }: TenantConfig): string {
  return new Date(Date.now() - settings.memory.conversation.ttl_days * 86_400_000).toISOString();
}

@Injectable()
export class Expiry implements OnModuleInit, OnModuleDestroy {
  private stop?: () => Promise<void>;

  constructor(
    private readonly store: ConversationStore,
    private readonly configs: ConfigsStore,
    private readonly environment: Environment,
  ) {}

  onModuleInit(): void {
    const everyMs = this.environment.read(Variables).TENON_MEMORY_EXPIRY_SECONDS * 1000;
    this.stop = repeat('expiring past conversation', everyMs, () => this.sweep());
  }

  async onModuleDestroy(): Promise<void> {
    await this.stop?.();
  }

  private async sweep(): Promise<void> {
    for (const tenant of await this.store.tenantsWithExpired(
      MemorySettings.parse({}).conversation.ttl_days,
    )) {
      const expired = expiredBefore(await this.configs.latest(tenant));
      for (let deleted = batchSize; deleted === batchSize;)
        deleted = await this.store.expire(tenant, expired, batchSize);
    }
  }
}
