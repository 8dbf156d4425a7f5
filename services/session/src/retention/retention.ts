import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Environment, log, repeat } from '@tenon/runtime';
import { ConfigsStore } from '@tenon/tenancy';
import { z } from 'zod';
import { RetentionStore } from './retention.store.ts';

const Variables = z.object({
  TENON_RETENTION_SECONDS: z.coerce.number().positive().max(86_400).default(3600),
});

/** Deletes sessions and files that are older than their tenant keeps them. */
@Injectable()
export class Retention implements OnModuleInit, OnModuleDestroy {
  private stop?: () => Promise<void>;
  private stopping = false;

  constructor(
    private readonly store: RetentionStore,
    private readonly configs: ConfigsStore,
    private readonly environment: Environment,
  ) {}

  onModuleInit(): void {
    const everyMs = this.environment.read(Variables).TENON_RETENTION_SECONDS * 1000;
    this.stop = repeat('applying retention', everyMs, async () => {
      for (const tenant of await this.store.tenants())
        await this.apply(tenant).catch((err: unknown) =>
          log.warn({ err, tenant }, 'could not apply retention'),
        );
    });
  }

  async onModuleDestroy(): Promise<void> {
    this.stopping = true;
    await this.stop?.();
  }

  /** The settings are read for each batch, so that putting a mistake right stops it. */
  private async apply(tenant: string): Promise<void> {
    while (!this.stopping && (await this.store.apply(tenant, (await this.configs.latest(tenant)).settings)));
  }
}
