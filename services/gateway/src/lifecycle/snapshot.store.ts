import type { Plane } from '@tenon/contracts';
import { providerGrants } from '@tenon/contracts';
import { escapeIdentifier as quoted, escapeLiteral, type LongTransaction } from '@tenon/database';

/** As the function `exported_tables` finds it in Postgres's catalogue. */
export interface Table {
  name: string;
  columns: { name: string; type: string }[];
  key: string[];
  user_rule: string | null;
}

export interface PlacedWorkspace {
  owner: string;
  name: string;
  id: string;
  plane: Plane;
  executor: string;
}

/** Indexes and credentials, which tell a person nothing. */
const notForUsers = /^(memory_(postings|chunks|vectors|scopes)|hash|sealed_.*)$/;

/** A backend's context, which its users may not read. */
const withoutContext: Record<string, string> = {
  'runs.options': `options::jsonb - 'context'`,
  'runs.caller': `caller::jsonb #- '{token,context}'`,
};

/** The addresses that the operator has let single providers reach. */
export function grantedAddresses(tx: LongTransaction): Promise<string[]> {
  return tx.value(
    `array(select name || ' ' || body from documents where kind = $1 order by name collate "C")`,
    [providerGrants.kind],
  );
}

/** One tenant's rows as of one moment. */
export class Snapshot {
  constructor(private readonly tx: LongTransaction) {}

  async tenant(): Promise<
    { row: { id: string; spec: { egress_allow?: string[] } }; data_key: Buffer } | undefined
  > {
    const sql = `select to_jsonb(t) - 'data_key' as row, data_key from tenants t`;
    return (await this.tx.query<NonNullable<Awaited<ReturnType<Snapshot['tenant']>>>>(sql))[0];
  }

  /** Values are in Postgres's text form, which alone keeps a JSON column as it was written. */
  async *tenantRows(): AsyncGenerator<string | Buffer> {
    for (const table of await this.tables()) {
      const columns = table.columns.map(({ name }) => name);
      const values = columns.map((name) => `${quoted(name)}::text`).join();
      yield `${JSON.stringify({ table: table.name, columns })}\n`;
      yield* this.tx.lines(`select to_json(array[${values}]::text[])::text as line ${from(table, 'true')}`);
    }
  }

  async *userRows(user: string): AsyncGenerator<Buffer> {
    for (const table of await this.tables()) {
      if (!table.user_rule || notForUsers.test(table.name)) continue;
      const fields = table.columns
        .filter(({ name }) => !notForUsers.test(name))
        .map((column) => `${forUser(table, column)} as ${quoted(column.name)}`);
      const line = `json_build_object('table', ${escapeLiteral(table.name)}, 'row', r)::jsonb::text`;
      yield* this.tx.lines(
        `select ${line} as line from (select ${fields.join()} ${from(table, table.user_rule)}) r`,
        [user],
      );
    }
  }

  async *workspaces(): AsyncGenerator<PlacedWorkspace> {
    await this.tx.query(
      'declare placed cursor for select owner, name, id, plane, executor from workspaces order by owner, name',
    );
    for (;;) {
      const rows = await this.tx.query<PlacedWorkspace>('fetch 500 from placed');
      if (rows.length === 0) return;
      yield* rows;
    }
  }

  private tables(): Promise<Table[]> {
    return this.tx.value('exported_tables()');
  }
}

function forUser(table: Table, { name, type }: Table['columns'][number]): string {
  if (type === 'bytea') return `translate(encode(${quoted(name)}, 'base64'), E'\\n', '')`;
  return withoutContext[`${table.name}.${name}`] ?? quoted(name);
}

/** In the order of the key, so that equal tenants have equal archives. */
function from({ name, key }: Table, rule: string): string {
  const order = key.length > 0 ? `order by ${key.map((column) => `t.${quoted(column)}`).join()}` : '';
  return `from ${quoted(name)} t where ${rule} ${order}`;
}
