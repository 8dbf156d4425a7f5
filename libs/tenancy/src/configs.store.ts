import { Injectable } from '@nestjs/common';
import { notFound } from '@tenon/contracts';
import { Database, type Rows, tenantOnly } from '@tenon/database';
import { Environment } from '@tenon/runtime';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { Keyring } from './keyring.ts';
import { TenantConfig } from './tenant-config.ts';

const PoolVariables = z.object({
  /** The codes of the tenants that the shared pool serves, `*` for all, or `-` for none. */
  TENON_POOL_TENANTS: z
    .string()
    .default('*')
    .transform((codes) => new Set(codes.split(/[\s,]+/))),
});

/** Caches configuration by version, so a change needs no broadcast to reach every replica's next run. */
@Injectable()
export class ConfigsStore {
  private readonly cache = new LRUCache<string, Promise<TenantConfig>>({ max: 5000 });
  private readonly pool: Set<string>;

  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    environment: Environment,
  ) {
    this.pool = environment.read(PoolVariables).TENON_POOL_TENANTS;
  }

  /** The configuration at this version or a later one. */
  async at(tenant: string, version: number): Promise<TenantConfig> {
    const cached = this.cache.get(tenant);
    const config = await cached?.catch(() => undefined);
    if (config && config.version >= version) return config;
    if (this.cache.get(tenant) !== cached) return this.at(tenant, version);
    const loading = this.load(tenant);
    this.cache.set(tenant, loading);
    return loading;
  }

  /** Costs a round trip. On the hot path, get the version from a query that is made anyway. */
  async latest(tenant: string): Promise<TenantConfig> {
    const version = await this.database.call<number | null>(tenantOnly(tenant), 'config_version');
    return this.at(tenant, version ?? notFound('tenant', tenant));
  }

  of(tenant: Rows.Tenant, documents: Rows.Document[], secrets: Rows.Secret[]): TenantConfig {
    const mayUsePool = this.pool.has('*') || this.pool.has(tenant.code);
    return new TenantConfig(tenant, documents, secrets, this.keyring.unwrap(tenant), mayUsePool);
  }

  forget(tenant: string): void {
    this.cache.delete(tenant);
  }

  private load(id: string): Promise<TenantConfig> {
    return this.database.transaction(tenantOnly(id), async (tx) => {
      // The version is read first: should a change land in between, it is too old rather than too new.
      const tenant = (await tx.tenant.findFirst()) ?? notFound('tenant', id);
      const documents = await tx.document.findMany({ orderBy: { name: 'asc' } });
      return this.of(tenant, documents, await tx.secret.findMany());
    });
  }
}
