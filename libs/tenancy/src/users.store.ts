import { Injectable } from '@nestjs/common';
import { audit } from '@tenon/audit';
import {
  type Caller,
  notFound,
  type Page,
  type PageQuery,
  TenonError,
  toPage,
  type Upserted,
  User,
  type UserSpec,
} from '@tenon/contracts';
import { Database, pageOf, type Rows, tenantOnly, type Transaction } from '@tenon/database';

@Injectable()
export class UsersStore {
  constructor(private readonly database: Database) {}

  put(caller: Caller, id: string, spec: UserSpec): Promise<Upserted<User>> {
    const key = { tenant_id: caller.tenant, id };
    return this.database.transaction(tenantOnly(caller.tenant), async (tx) => {
      const rival = await tx.user.findFirst({
        where: { id: { not: id }, identities: { hasSome: spec.identities } },
      });
      if (rival)
        throw new TenonError('conflict', `identities: the user "${rival.id}" already has one of these.`);
      const created = (await tx.user.count({ where: key })) === 0;
      const row = await tx.user.upsert({
        where: { tenant_id_id: key },
        create: { ...key, ...spec },
        update: spec,
      });
      await audit(tx, caller, 'user.put', id, spec);
      return { created, value: toUser(row) };
    });
  }

  /** A user is created on first use. */
  ensure(tenant: string, id: string): Promise<User> {
    return this.database.transaction(tenantOnly(tenant), (tx) => this.ensureIn(tx, tenant, id));
  }

  async ensureIn(tx: Transaction, tenant: string, id: string): Promise<User> {
    const known = await tx.user.findFirst({ where: { id } });
    if (known) return toUser(known);
    await tx.user.createMany({
      data: { tenant_id: tenant, id, groups: [], identities: [] },
      skipDuplicates: true,
    });
    return toUser(await tx.user.findFirstOrThrow({ where: { id } }));
  }

  async get(tenant: string, id: string): Promise<User> {
    const row = await this.database.transaction(tenantOnly(tenant), (tx) =>
      tx.user.findFirst({ where: { id } }),
    );
    return toUser(row ?? notFound('user', id));
  }

  async list(tenant: string, page: PageQuery & { group?: string }): Promise<Page<User>> {
    const query = pageOf(page, 'id', 'asc');
    const where = { ...query.where, ...(page.group && { groups: { has: page.group } }) };
    const rows = await this.database.transaction(tenantOnly(tenant), (tx) =>
      tx.user.findMany({ ...query, where }),
    );
    return toPage(rows.map(toUser), page.limit, ({ id }) => id);
  }
}

function toUser({ tenant_id: _tenant, mapped_groups: _mapped, created_at, ...user }: Rows.User): User {
  return User.parse({ ...user, created_at: created_at.toISOString() });
}
