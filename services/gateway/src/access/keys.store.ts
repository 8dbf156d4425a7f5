import { Injectable } from '@nestjs/common';
import { audit } from '@tenon/audit';
import {
  type Caller,
  Key,
  type KeySpec,
  type Limits,
  newId,
  type NewKey,
  notFound,
  type Page,
  type PageQuery,
  TenonError,
  toPage,
} from '@tenon/contracts';
import { Database, pageOf, type Rows, tenantOnly } from '@tenon/database';
import { randomToken, sha256 } from '@tenon/runtime';
import { UsersStore } from '@tenon/tenancy';

@Injectable()
export class KeysStore {
  constructor(
    private readonly database: Database,
    private readonly users: UsersStore,
  ) {}

  /** Keys are long and random, so a fast hash is enough. */
  create(caller: Caller, { user, budget, requests_per_minute, ...spec }: KeySpec): Promise<NewKey> {
    if (spec.expires_at && new Date(spec.expires_at) <= new Date()) {
      throw new TenonError('invalid_request', 'expires_at: this time has already passed.');
    }
    const key = `tn_${randomToken()}`;
    const limits = { budget, requests_per_minute };
    const data = {
      ...spec,
      limits,
      tenant_id: caller.tenant,
      id: newId('key'),
      hash: sha256(key),
      user_id: user,
    };
    return this.database.transaction(tenantOnly(caller.tenant), async (tx) => {
      if (user) await this.users.ensureIn(tx, caller.tenant, user);
      const row = await tx.key.create({ data });
      await audit(tx, caller, 'key.create', row.id, { ...spec, ...limits, user });
      return { ...toKey(row), key };
    });
  }

  async list(tenant: string, page: PageQuery): Promise<Page<Key>> {
    const rows = await this.database.transaction(tenantOnly(tenant), (tx) =>
      tx.key.findMany(pageOf(page, 'id', 'asc')),
    );
    return toPage(rows.map(toKey), page.limit, ({ id }) => id);
  }

  revoke(caller: Caller, id: string): Promise<void> {
    return this.database.transaction(tenantOnly(caller.tenant), async (tx) => {
      const { count } = await tx.key.deleteMany({ where: { id } });
      if (count === 0) notFound('key', id);
      await audit(tx, caller, 'key.revoke', id);
    });
  }
}

function toKey({ user_id, expires_at, created_at, limits, ...row }: Rows.Key): Key {
  return Key.parse({
    ...row,
    ...(limits as Limits),
    user: user_id,
    expires_at: expires_at?.toISOString() ?? null,
    created_at: created_at.toISOString(),
  });
}
