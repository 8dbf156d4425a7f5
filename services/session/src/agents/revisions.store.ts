import { Injectable } from '@nestjs/common';
import { agents, type AgentSpec, type Document, notFound, type Page, toPage } from '@tenon/contracts';
import { Database, tenantOnly } from '@tenon/database';
import { toDocument } from '@tenon/tenancy';

/** A deleted agent's revisions stay, so that it can be brought back. */
@Injectable()
export class RevisionsStore {
  constructor(private readonly database: Database) {}

  /** Newest first. */
  async list(
    tenant: string,
    name: string,
    page: { limit: number; cursor?: number },
  ): Promise<Page<Document<AgentSpec>>> {
    const rows = await this.database.transaction(tenantOnly(tenant), (tx) =>
      tx.documentRevision.findMany({
        where: { kind: agents.kind, name, revision: { lt: page.cursor } },
        orderBy: { revision: 'desc' },
        take: page.limit + 1,
      }),
    );
    if (rows.length === 0 && page.cursor === undefined) notFound('agent', name);
    const revisions = rows.map((row) => toDocument(agents, row));
    return toPage(revisions, page.limit, ({ revision }) => String(revision));
  }
}
