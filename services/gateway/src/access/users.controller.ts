import { Controller } from '@nestjs/common';
import { Bus, Handle } from '@tenon/bus';
import {
  accessChanged,
  getUser,
  type InputOf,
  listUsers,
  putUser,
  type Reply,
  TenantRole,
  whoAmI,
} from '@tenon/contracts';
import { ConfigsStore, UsersStore } from '@tenon/tenancy';

@Controller()
export class UsersController {
  constructor(
    private readonly users: UsersStore,
    private readonly configs: ConfigsStore,
    private readonly bus: Bus,
  ) {}

  @Handle(putUser)
  async put({ caller, params, body }: InputOf<typeof putUser>): Reply<typeof putUser> {
    const { id: _id, created_at: _createdAt, ...spec } = body;
    const user = await this.users.put(caller, params.id, spec);
    this.bus.publish(accessChanged, { tenant: caller.tenant });
    return user;
  }

  @Handle(getUser)
  get({ caller, params }: InputOf<typeof getUser>): Reply<typeof getUser> {
    return this.users.get(caller.tenant, params.id);
  }

  @Handle(listUsers)
  list({ caller, query }: InputOf<typeof listUsers>): Reply<typeof listUsers> {
    return this.users.list(caller.tenant, query);
  }

  @Handle(whoAmI)
  async me({ caller }: InputOf<typeof whoAmI>): Reply<typeof whoAmI> {
    const { code } = await this.configs.latest(caller.tenant);
    return { tenant: code, role: TenantRole.parse(caller.role), user: caller.user, groups: caller.groups };
  }
}
