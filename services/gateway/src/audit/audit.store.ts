import { Injectable } from '@nestjs/common';
import { audit } from '@tenon/audit';
import { AuditEntry, type Caller, type Page, type PageQuery, toPage } from '@tenon/contracts';
import { Database, pageOf, tenantOnly } from '@tenon/database';

@Injectable()
export class AuditStore {
  constructor(private readonly database: Database) {}

  /** For an action that has no transaction of its own. */
  append(caller: Caller, action: string, target: string, details: object): Promise<void> {
    return this.database.transaction(tenantOnly(caller.tenant), (tx) =>
      audit(tx, caller, action, target, details),
    );
  }

  async list(tenant: string, page: PageQuery & { action?: string }): Promise<Page<AuditEntry>> {
    const query = pageOf(page, 'id', 'desc');
    const where = { ...query.where, action: page.action };
    const rows = await this.database.transaction(tenantOnly(tenant), (tx) =>
      tx.auditEntry.findMany({ ...query, where }),
    );
    const entries = rows.map((row) => AuditEntry.parse({ ...row, at: row.at.toISOString() }));
    return toPage(entries, page.limit, ({ id }) => id);
  }
}
