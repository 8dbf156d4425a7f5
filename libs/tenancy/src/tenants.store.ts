import { Injectable, type OnModuleInit } from '@nestjs/common';
import { audit, AuditChain } from '@tenon/audit';
import {
  agents,
  AgentSpec,
  type Caller,
  notFound,
  type Page,
  type PageQuery,
  type Tenant,
  TenantSpec,
  toPage,
  type Upserted,
} from '@tenon/contracts';
import { Database, pageOf, type Rows, type Transaction } from '@tenon/database';
import { randomToken } from '@tenon/runtime';
import { DocumentsStore } from './documents.store.ts';
import { Keyring } from './keyring.ts';

/** The platform admin as an actor within one tenant. `by` is the caller of the route, who may be a person. */
export function operatorOf(tenant: string, by?: Caller): Caller {
  return { tenant, role: 'platform', user: null, groups: [], key: null, person: by?.person };
}

@Injectable()
export class TenantsStore implements OnModuleInit {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly documents: DocumentsStore,
  ) {}

  /** A wrong master key stops the service here, before it can store anything under it. */
  async onModuleInit(): Promise<void> {
    const oldest = await this.database.platform((tx) =>
      tx.tenant.findFirst({ orderBy: { created_at: 'asc' } }),
    );
    if (oldest) this.keyring.unwrap(oldest);
  }

  put(code: string, spec: TenantSpec, by?: Caller): Promise<Upserted<Tenant>> {
    const id = randomToken().slice(0, 24);
    return this.database.platform(async (tx) => {
      const row = await tx.tenant.upsert({
        where: { code },
        create: { id, code, spec, data_key: this.keyring.createDataKey(id) },
        update: { spec, config_version: { increment: 1 } },
      });
      const caller = operatorOf(row.id, by);
      const created = row.id === id;
      await tx.$executeRaw`select enter_scope(${row.id}, '{}')`;
      if (created)
        await tx.auditHead.create({ data: new AuditChain(id, this.keyring.unwrap(row)).emptyHead() });
      await audit(tx, caller, 'tenant.put', code, spec);
      await revokeUnmapped(tx, Object.values(spec.oidc?.groups ?? {}));
      if (created)
        await this.documents.updateIn(tx, agents, { caller, params: { name: 'default' } }, () =>
          AgentSpec.parse({}),
        );
      return { created, value: toTenant(row) };
    });
  }

  async find(code: string): Promise<Tenant | undefined> {
    const row = await this.database.platform((tx) => tx.tenant.findUnique({ where: { code } }));
    return row ? toTenant(row) : undefined;
  }

  async get(code: string): Promise<Tenant> {
    return (await this.find(code)) ?? notFound('tenant', code);
  }

  async list(page: PageQuery): Promise<Page<Tenant>> {
    const rows = await this.database.platform((tx) => tx.tenant.findMany(pageOf(page, 'code', 'asc')));
    return toPage(rows.map(toTenant), page.limit, ({ code }) => code);
  }
}

/** Done here and not at a person's next request, since their keys and schedules use the stored groups. */
async function revokeUnmapped(tx: Transaction, mapped: string[]): Promise<void> {
  await tx.$executeRaw`
    update users set
      groups = array(select g from unnest(groups) g where g <> all(mapped_groups) or g = any(${mapped}::text[])),
      mapped_groups = array(select g from unnest(mapped_groups) g where g = any(${mapped}::text[]))
    where tenant_id = app_tenant() and not mapped_groups <@ ${mapped}::text[]`;
}

export function toTenant({ id, code, spec, created_at }: Rows.Tenant): Tenant {
  return { id, code, ...TenantSpec.parse(spec), created_at: created_at.toISOString() };
}
