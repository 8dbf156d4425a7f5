import { Injectable } from '@nestjs/common';
import { audit } from '@tenon/audit';
import {
  type Caller,
  type DocumentKind,
  notFound,
  type Page,
  type PageQuery,
  type Secret,
  TenonError,
  toPage,
  type Upserted,
} from '@tenon/contracts';
import { Database, pageOf, type Rows, tenantOnly, type Transaction } from '@tenon/database';
import { sha256 } from '@tenon/runtime';
import { Keyring } from './keyring.ts';
import { mapSecretFields, referencesIn } from './secret-fields.ts';

@Injectable()
export class SecretsStore {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  put(caller: Caller, name: string, value: string): Promise<Upserted<Secret>> {
    return this.database.transaction(tenantOnly(caller.tenant), async (tx) => {
      const { row, old } = await this.write(tx, name, value, false);
      if (row !== old) await audit(tx, caller, 'secret.put', name);
      return { created: !old, value: toSecret(row) };
    });
  }

  async get(tenant: string, name: string): Promise<Secret> {
    const row = await this.database.transaction(tenantOnly(tenant), (tx) =>
      tx.secret.findFirst({ where: { name } }),
    );
    return toSecret(row ?? notFound('secret', name));
  }

  async list(tenant: string, page: PageQuery): Promise<Page<Secret>> {
    const rows = await this.database.transaction(tenantOnly(tenant), (tx) =>
      tx.secret.findMany(pageOf(page, 'name', 'asc')),
    );
    return toPage(rows.map(toSecret), page.limit, ({ name }) => name);
  }

  delete(caller: Caller, name: string): Promise<void> {
    return this.database.transaction(tenantOnly(caller.tenant), async (tx) => {
      const { count } = await tx.secret.deleteMany({ where: { name } });
      if (count === 0) notFound('secret', name);
      await audit(tx, caller, 'secret.delete', name);
    });
  }

  /** Stores the literals in a document's secret fields, and returns the document with references instead. */
  async extract<Body>(
    tx: Transaction,
    kind: DocumentKind<Body>,
    name: string,
    body: Body,
  ): Promise<{ extracted: Body; wrote: boolean }> {
    const literals = new Map<string, string>();
    const extracted = mapSecretFields(body, kind.secretFields ?? [], (text, path) => {
      if (text === '' || referencesIn(text).length > 0) return text;
      if (text.includes('${secret:')) {
        throw new TenonError('invalid_request', `${path}: a reference has the form \${secret:NAME}.`);
      }
      if (kind.staysPlain?.(path)) return text;
      const secret = generatedName(kind.kind, name, path);
      literals.set(secret, text);
      return `\${secret:${secret}}`;
    });
    let wrote = false;
    for (const [secret, value] of literals) {
      const { row, old } = await this.write(tx, secret, value, true);
      wrote ||= row !== old;
    }
    return { extracted, wrote };
  }

  /** Deletes the generated secrets that no document refers to any more. */
  async dropUnused(tx: Transaction): Promise<void> {
    await tx.$executeRaw`
      delete from secrets s where generated
        and not exists (select from documents where strpos(body::text, '{secret:' || s.name || '}') > 0)`;
  }

  /** The same value again leaves the old row, so that applying a file twice changes nothing. */
  private async write(
    tx: Transaction,
    name: string,
    value: string,
    generated: boolean,
  ): Promise<{ row: Rows.Secret; old: Rows.Secret | null }> {
    const tenant = await tx.tenant.findFirstOrThrow();
    const key = this.keyring.unwrap(tenant);
    const old = await tx.secret.findFirst({ where: { name } });
    if (old?.generated === generated && key.open(name, old.sealed).toString() === value)
      return { row: old, old };
    const data = { sealed: key.seal(name, value), generated };
    const id = { tenant_id: tenant.id, name };
    const row = await tx.secret.upsert({
      where: { tenant_id_name: id },
      create: { ...id, ...data },
      update: data,
    });
    return { row, old };
  }
}

/** Readable where that is unambiguous; otherwise a hash keeps two fields from sharing one secret. */
function generatedName(kind: string, name: string, path: string): string {
  const plain = `${kind}.${name}.${path}`;
  if (!name.includes('.') && /^[\w.-]{1,200}$/.test(plain)) return plain;
  return `${kind}.${name}.${sha256(`${name}/${path}`).slice(0, 16)}`;
}

function toSecret({ name, updated_at }: Rows.Secret): Secret {
  return { name, updated_at: updated_at.toISOString() };
}
