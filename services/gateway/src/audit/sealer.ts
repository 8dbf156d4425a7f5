import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { anchorOf, AuditChain, type Link } from '@tenon/audit';
import type { AuditVerdict } from '@tenon/contracts';
import { log, repeat } from '@tenon/runtime';
import { ConfigsStore, type TenantConfig } from '@tenon/tenancy';
import { ChainStore } from './chain.store.ts';

const dayMs = 24 * 60 * 60 * 1000;

function chainOf({ id, dataKey, originId }: TenantConfig): AuditChain {
  return new AuditChain(id, dataKey, originId);
}

/** Chains audit entries a moment after they are written, so that no run waits for a tenant-wide lock. */
@Injectable()
export class Sealer implements OnModuleInit, OnModuleDestroy {
  private timers: (() => Promise<void>)[] = [];

  constructor(
    private readonly store: ChainStore,
    private readonly configs: ConfigsStore,
  ) {}

  onModuleInit(): void {
    this.timers = [
      repeat('sealing the audit', 2000, async () => this.tend(await this.store.tenantsToSeal())),
      repeat('pruning the audit', dayMs / 24, async () => this.tend(await this.store.tenantsWithRetention())),
    ];
  }

  async onModuleDestroy(): Promise<void> {
    await Promise.all(this.timers.map((stop) => stop()));
  }

  async verify(tenant: string): Promise<AuditVerdict> {
    const chain = chainOf(await this.configs.latest(tenant));
    for (let link: Link | undefined; ;) {
      const { head, entries, unsealed } = await this.store.read(tenant, link?.seq);
      const verdict = (problem?: string): AuditVerdict => ({
        valid: problem === undefined,
        sealed_through: head?.seq ?? 0,
        unsealed,
        pruned_through: head?.anchor_seq ?? 0,
        head: head?.mac ?? '',
        problem,
      });
      if (!chain.isGenuine(head)) return verdict('The signed head is missing or has been changed.');
      // At the start, or when retention has overtaken this walk.
      if (!link || link.seq < head.anchor_seq) link = anchorOf(head);
      for (const entry of entries) {
        if (entry.seq !== link.seq + 1) return verdict(`Entry ${link.seq + 1} has been removed.`);
        if (!chain.follows(link, entry)) return verdict(`Entry ${entry.seq} has been changed.`);
        link = entry;
      }
      if (link.seq === head.seq && link.mac === head.mac) return verdict();
      if (entries.length === 0)
        return verdict(`The chain ends at entry ${link.seq}, but its head says ${head.seq}.`);
    }
  }

  async redact(tenant: string, user: string): Promise<void> {
    const chain = chainOf(await this.configs.latest(tenant));
    for (let after: string | undefined = ''; after !== undefined;)
      after = await this.store.redact(tenant, chain, user, after);
  }

  private async tend(tenants: string[]): Promise<void> {
    for (const tenant of tenants)
      await this.tendOne(tenant).catch((err: unknown) =>
        log.warn({ err, tenant }, 'could not seal the audit'),
      );
  }

  private async tendOne(tenant: string): Promise<void> {
    const config = await this.configs.latest(tenant);
    const chain = chainOf(config);
    while (await this.store.seal(tenant, chain));
    const days = config.settings.audit.retention_days;
    while (days !== null && (await this.store.prune(tenant, chain, new Date(Date.now() - days * dayMs))));
  }
}
