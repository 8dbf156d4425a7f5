import { Global, Module, type OnModuleInit } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { tenantErased } from '@tenon/contracts';
import { Database } from '@tenon/database';
import { ConfigsStore } from './configs.store.ts';
import { DocumentsStore } from './documents.store.ts';
import { Keyring } from './keyring.ts';
import { SecretsStore } from './secrets.store.ts';
import { TenantsStore } from './tenants.store.ts';
import { UsersStore } from './users.store.ts';

const providers = [Database, Keyring, ConfigsStore, DocumentsStore, SecretsStore, TenantsStore, UsersStore];

/** What every control-plane service imports. */
@Global()
@Module({ providers, exports: providers })
export class TenancyModule implements OnModuleInit {
  constructor(
    private readonly configs: ConfigsStore,
    private readonly bus: Bus,
  ) {}

  /** A configuration holds secrets. No later tenant has the same id, so a missed broadcast exposes nothing. */
  onModuleInit(): void {
    this.bus.subscribe(tenantErased, ({ tenant }) => this.configs.forget(tenant));
  }
}
