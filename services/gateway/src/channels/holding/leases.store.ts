import { hostname } from 'node:os';
import { Injectable } from '@nestjs/common';
import { type ChannelStatus, cleanText, messageOf, truncate } from '@tenon/contracts';
import { Database, type Prisma, tenantOnly } from '@tenon/database';
import { log, randomToken } from '@tenon/runtime';
import type { TenantConfig } from '@tenon/tenancy';

export const leaseMs = 8000;

export interface Held {
  tenant: string;
  name: string;
  config_version: number;
  open_turns: number;
}

/** Which gateway holds which channel. The functions are in prisma/functions/channels.sql. */
@Injectable()
export class LeasesStore {
  readonly holder: string = `${hostname()}/${process.pid}/${randomToken().slice(0, 8)}`;

  constructor(private readonly database: Database) {}

  /** `any` is false while no tenant has a channel. */
  hold(): Promise<{ held: Held[]; any: boolean }> {
    return this.database.lookupUrgently('hold_channels', { holder: this.holder, lease_ms: leaseMs });
  }

  release(): Promise<void> {
    return this.database.lookup('release_channels', { holder: this.holder });
  }

  async status(tenant: string, channel: string): Promise<ChannelStatus> {
    const row = await this.database.transaction(tenantOnly(tenant), (tx) =>
      tx.channelLease.findFirst({ where: { channel } }),
    );
    const last = { error: row?.error ?? null, error_at: row?.error_at?.toISOString() ?? null };
    if (!row || row.expires_at < new Date()) return { state: 'stopped', holder: null, ...last };
    return { state: row.ready ? 'ready' : 'connecting', holder: row.holder, ...last };
  }

  noteReady(tenant: string, channel: string, ready: boolean): Promise<void> {
    return this.note(tenant, { channel, holder: this.holder }, { ready });
  }

  /** The tenant's admin can mend it, so it goes to the channel's status and not to the operator's log. */
  noteError(config: TenantConfig, channel: string, cause: unknown): Promise<void> {
    const error = cleanText(truncate(config.redact(messageOf(cause)), 500));
    return this.note(config.id, { channel }, { error, error_at: new Date() });
  }

  private async note(
    tenant: string,
    where: Prisma.ChannelLeaseWhereInput,
    data: Prisma.ChannelLeaseUpdateManyMutationInput,
  ): Promise<void> {
    await this.database
      .transaction(tenantOnly(tenant), (tx) => tx.channelLease.updateMany({ where, data }))
      .catch((err: unknown) => log.warn({ err }, 'could not record a channel’s status'));
  }
}
