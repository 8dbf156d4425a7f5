import { Controller } from '@nestjs/common';
import { deleteUser, eraseTenant, type InputOf, notFound } from '@tenon/contracts';
import { log } from '@tenon/runtime';
import { TenantsStore } from '@tenon/tenancy';
import { Respond } from '../http/respond.ts';
import { Eraser } from './eraser.ts';

/** Answered here, since an erasure may take longer than a call over the bus may. */
@Controller()
export class ErasuresController {
  constructor(
    private readonly eraser: Eraser,
    private readonly tenants: TenantsStore,
  ) {}

  @Respond(eraseTenant)
  async eraseTenant({ caller, params }: InputOf<typeof eraseTenant>): Promise<void> {
    const { id, code } = await this.tenants.get(params.code);
    // The tenant's own audit goes with it.
    log.info({ tenant: id, code, person: caller.person }, 'erasing a tenant');
    if (!(await this.eraser.erase(caller, { tenant: id, subject: 'tenant' }))) notFound('tenant', code);
  }

  @Respond(deleteUser)
  async eraseUser({ caller, params: { id } }: InputOf<typeof deleteUser>): Promise<void> {
    if (!(await this.eraser.erase(caller, { tenant: caller.tenant, subject: `user:${id}` })))
      notFound('user', id);
  }
}
