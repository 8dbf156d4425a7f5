import { Injectable } from '@nestjs/common';
import type { Limits, Tenant, TenantRole, TenantSpec, User, UserLimits } from '@tenon/contracts';
import { Database, type Rows, tenantOnly } from '@tenon/database';
import { toTenant } from '@tenon/tenancy';

export interface Access {
  tenant: { id: string; code: string; spec: TenantSpec; config_version: number };
  /** For a user who has none. */
  user_limits: UserLimits | null;
  allowed_origins: string[] | null;
  key: {
    id: string;
    role: TenantRole;
    user_id: string | null;
    expires_at: string | null;
    limits: Limits;
  } | null;
  user: User | null;
  /** Changes with anything that could end an open stream. */
  mark: string;
}

export interface Subject {
  tenant: string;
  key: string | null;
  user: string | null;
  mark: string;
}

/** The functions are in prisma/functions/identity.sql. */
@Injectable()
export class AccessStore {
  constructor(private readonly database: Database) {}

  findByKeyHash(hash: string, user: string | undefined): Promise<Access | null> {
    return this.database.lookup('find_key', { hash, user });
  }

  /** A user who has `identity` among theirs is found in place of `user`. */
  find(tenant: string, by: { key?: string; user?: string; identity?: string }): Promise<Access | null> {
    const { key, user, identity } = by;
    return this.database.call(tenantOnly(tenant), 'find_access', { key, user, identity });
  }

  /** The indexes of the subjects whose mark no longer holds. */
  changed(subjects: Subject[]): Promise<number[]> {
    return this.database.lookup('changed_access', { subjects });
  }

  listedOrigins(): Promise<string[]> {
    return this.database.lookup('listed_origins');
  }

  findTenant(id: string): Promise<Rows.Tenant | null> {
    return this.database.transaction(tenantOnly(id), (tx) => tx.tenant.findFirst());
  }

  async tenantsWithSignOn(): Promise<Tenant[]> {
    const rows = await this.database.platform(
      (tx) => tx.$queryRaw<Rows.Tenant[]>`select * from tenants where spec ? 'oidc' order by code`,
    );
    return rows.map(toTenant);
  }

  /** Of the `managed` groups, the user ends up in the `given` ones. Their other groups stay. */
  async setGroups(tenant: string, user: string, managed: string[], given: string[]): Promise<void> {
    await this.database.transaction(
      tenantOnly(tenant),
      (tx) => tx.$executeRaw`
        update users set groups = array(select unnest(groups) except select unnest(${managed}::text[])) || ${given}::text[],
          mapped_groups = ${given}::text[]
        where id = ${user}`,
    );
  }
}
