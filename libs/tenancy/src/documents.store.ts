import { Injectable } from '@nestjs/common';
import { audit } from '@tenon/audit';
import {
  type Caller,
  type Document,
  type DocumentKind,
  notFound,
  type Page,
  type PageQuery,
  toPage,
  type Upserted,
} from '@tenon/contracts';
import { Database, pageOf, type Prisma, type Rows, tenantOnly, type Transaction } from '@tenon/database';
import { lockRevision } from './revisions.store.ts';
import { SecretsStore } from './secrets.store.ts';

/** A route's request, as far as a change to a document needs it. */
export interface DocumentChange {
  caller: Caller;
  params: { name: string };
  ifMatch?: string;
}

/** Named configuration of every kind: revisions, If-Match, secret fields and audit, in one place. */
@Injectable()
export class DocumentsStore {
  constructor(
    private readonly database: Database,
    private readonly secrets: SecretsStore,
  ) {}

  put<Body>(kind: DocumentKind<Body>, change: DocumentChange, body: Body): Promise<Upserted<Document<Body>>> {
    return this.update(kind, change, () => body);
  }

  /** Writes what `next` makes of the current body. An equal body makes no revision. */
  update<Body>(
    kind: DocumentKind<Body>,
    change: DocumentChange,
    next: (current: Body | undefined) => Body,
  ): Promise<Upserted<Document<Body>>> {
    return this.database.transaction(tenantOnly(change.caller.tenant), (tx) =>
      this.updateIn(tx, kind, change, next),
    );
  }

  async updateIn<Body>(
    tx: Transaction,
    kind: DocumentKind<Body>,
    change: DocumentChange,
    next: (current: Body | undefined) => Body,
  ): Promise<Upserted<Document<Body>>> {
    const { name } = change.params;
    const current = await lock(tx, kind, change);
    const before = current ? kind.schema.parse(current.body) : undefined;
    const after = kind.schema.parse(withoutStamp(next(before)));
    const { extracted, wrote } = await this.secrets.extract(tx, kind, name, after);
    const body = extracted as Prisma.InputJsonObject;
    const target = `${kind.kind}/${name}`;

    if (current && JSON.stringify(body) === JSON.stringify(before)) {
      if (wrote) await audit(tx, change.caller, 'secret.put', target);
      return { created: false, value: toDocument(kind, current) };
    }
    const id = { tenant_id: change.caller.tenant, kind: kind.kind, name };
    // Numbers go on after a delete, so that a pinned revision never comes to mean another.
    const { _max } = await tx.documentRevision.aggregate({ where: id, _max: { revision: true } });
    const data = { revision: (_max.revision ?? 0) + 1, body };
    await tx.documentRevision.createMany({ data: { ...id, ...data } });
    const row = await tx.document.upsert({
      where: { tenant_id_kind_name: id },
      create: { ...id, ...data },
      update: data,
    });
    if (kind.secretFields) await this.secrets.dropUnused(tx);
    await audit(tx, change.caller, 'document.put', target, { revision: data.revision });
    return { created: !current, value: toDocument(kind, row) };
  }

  async find<Body>(
    kind: DocumentKind<Body>,
    tenant: string,
    name: string,
    revision?: number,
  ): Promise<Document<Body> | undefined> {
    const where = { kind: kind.kind, name, revision };
    const row = await this.database.transaction(tenantOnly(tenant), (tx) =>
      revision === undefined ? tx.document.findFirst({ where }) : tx.documentRevision.findFirst({ where }),
    );
    return row ? toDocument(kind, row) : undefined;
  }

  async get<Body>(
    kind: DocumentKind<Body>,
    tenant: string,
    name: string,
    revision?: number,
  ): Promise<Document<Body>> {
    return (await this.find(kind, tenant, name, revision)) ?? notFound(kind.noun, name);
  }

  async list<Body>(kind: DocumentKind<Body>, tenant: string, page: PageQuery): Promise<Page<Document<Body>>> {
    const query = pageOf(page, 'name', 'asc');
    const rows = await this.database.transaction(tenantOnly(tenant), (tx) =>
      tx.document.findMany({ ...query, where: { ...query.where, kind: kind.kind } }),
    );
    return toPage(
      rows.map((row) => toDocument(kind, row)),
      page.limit,
      ({ name }) => name,
    );
  }

  delete(kind: DocumentKind, change: DocumentChange): Promise<void> {
    const { name } = change.params;
    return this.database.transaction(tenantOnly(change.caller.tenant), async (tx) => {
      if (!(await lock(tx, kind, change))) notFound(kind.noun, name);
      await tx.document.deleteMany({ where: { kind: kind.kind, name } });
      await this.secrets.dropUnused(tx);
      await audit(tx, change.caller, 'document.delete', `${kind.kind}/${name}`);
    });
  }
}

function lock(
  tx: Transaction,
  kind: DocumentKind,
  { params, ifMatch }: DocumentChange,
): Promise<Rows.Document | null> {
  return lockRevision(tx, `${kind.noun} "${params.name}"`, ifMatch, () =>
    tx.document.findFirst({ where: { kind: kind.kind, name: params.name } }),
  );
}

export function withoutStamp<Body>(body: Body): Body {
  const {
    name: _name,
    revision: _revision,
    updated_at: _updatedAt,
    ...rest
  } = body as Partial<Document<object>>;
  return rest as Body;
}

/** Parsing fills in the defaults of fields that are newer than the stored body. */
export function toDocument<Body>(kind: DocumentKind<Body>, row: Rows.Document): Document<Body> {
  const { name, revision, updated_at, body } = row;
  return { name, revision, updated_at: updated_at.toISOString(), ...kind.schema.parse(body) };
}
