import { Global, Module } from '@nestjs/common';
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
export class TenancyModule {}
