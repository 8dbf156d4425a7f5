import { Controller } from '@nestjs/common';
import { Bus, Handle } from '@tenon/bus';
import {
  accessChanged,
  createKey,
  createTenantKey,
  type InputOf,
  listKeys,
  type Reply,
  revokeKey,
} from '@tenon/contracts';
import { operatorOf, TenantsStore } from '@tenon/tenancy';
import { KeysStore } from './keys.store.ts';

@Controller()
export class KeysController {
  constructor(
    private readonly keys: KeysStore,
    private readonly tenants: TenantsStore,
    private readonly bus: Bus,
  ) {}

  @Handle(createTenantKey)
  async createForTenant({
    caller,
    params,
    body,
  }: InputOf<typeof createTenantKey>): Reply<typeof createTenantKey> {
    const { id } = await this.tenants.get(params.code);
    return this.keys.create(operatorOf(id, caller), body);
  }

  @Handle(createKey)
  create({ caller, body }: InputOf<typeof createKey>): Reply<typeof createKey> {
    return this.keys.create(caller, body);
  }

  @Handle(listKeys)
  list({ caller, query }: InputOf<typeof listKeys>): Reply<typeof listKeys> {
    return this.keys.list(caller.tenant, query);
  }

  @Handle(revokeKey)
  async revoke({ caller, params }: InputOf<typeof revokeKey>): Reply<typeof revokeKey> {
    await this.keys.revoke(caller, params.id);
    this.bus.publish(accessChanged, { tenant: caller.tenant });
  }
}
