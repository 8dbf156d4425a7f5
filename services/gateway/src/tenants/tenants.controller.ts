import { Controller } from '@nestjs/common';
import { Bus, Handle } from '@tenon/bus';
import { accessChanged, getTenant, type InputOf, listTenants, putTenant, type Reply } from '@tenon/contracts';
import { TenantsStore } from '@tenon/tenancy';

@Controller()
export class TenantsController {
  constructor(
    private readonly tenants: TenantsStore,
    private readonly bus: Bus,
  ) {}

  @Handle(putTenant)
  async put({ caller, params, body }: InputOf<typeof putTenant>): Reply<typeof putTenant> {
    const { id: _id, code: _code, created_at: _createdAt, ...spec } = body;
    const tenant = await this.tenants.put(params.code, spec, caller);
    this.bus.publish(accessChanged, { tenant: tenant.value.id });
    return tenant;
  }

  @Handle(getTenant)
  get({ params }: InputOf<typeof getTenant>): Reply<typeof getTenant> {
    return this.tenants.get(params.code);
  }

  @Handle(listTenants)
  list({ query }: InputOf<typeof listTenants>): Reply<typeof listTenants> {
    return this.tenants.list(query);
  }
}
