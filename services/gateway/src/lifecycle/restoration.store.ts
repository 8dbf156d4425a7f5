import { type Caller, messageOf, type Plane, providerGrants } from '@tenon/contracts';
import { escapeIdentifier as quoted, escapeLiteral, type LongTransaction, type Rows } from '@tenon/database';
import type { ConfigsStore, TenantConfig } from '@tenon/tenancy';
import { refuseArchive } from './archive-format.ts';
import type { Table } from './snapshot.store.ts';

export interface Adjustments {
  /** Keys and documents whose credential another tenant has. */
  keys: number;
  documents: string[];
  cancelled: number;
}

/** SQLSTATE classes for bad data, a broken constraint, a column named twice, and a value past a limit. */
const archiveFaults = /^(22|23|42701|54)/;

/** One tenant's rows as they come in. Row-level security binds it, and no name in its SQL is the archive's own. */
export class Restoration {
  plane!: Plane;
  private tables = new Map<string, Table>();

  constructor(
    private readonly tx: LongTransaction,
    private readonly configs: ConfigsStore,
    readonly tenant: string,
  ) {}

  async begin(row: object, exists: boolean): Promise<void> {
    await this.run('tenants', 'select begin_import($1, $2)', [row, exists]);
    this.plane = (await this.config()).plane;
    this.tables = new Map(
      (await this.tx.value<Table[]>('exported_tables()')).map((table) => [table.name, table]),
    );
  }

  /** Returns what inserts its rows. Columns that the archive lacks are newer than it, and get their defaults. */
  async openTable(name: string, columns: string[]): Promise<(rows: string[]) => Promise<unknown>> {
    const unknown = (what: string): never => refuseArchive(`this release does not import the ${what}`);
    const table = this.tables.get(name) ?? unknown(`table "${name}", or not twice`);
    this.tables.delete(name);
    const values = columns.map((column, index) => {
      const { type } =
        table.columns.find((known) => known.name === column) ?? unknown(`column "${name}.${column}"`);
      return `(${this.valueOf(name, column, type, `(r ->> ${index})`)})::${type}`;
    });
    // What triggers have derived from earlier tables, the archive has too.
    if (
      await this.tx.value(`exists (select from ${quoted(name)}) and has_table_privilege($1, 'delete')`, [
        name,
      ])
    )
      await this.tx.query(`delete from ${quoted(name)}`);
    const sql = `insert into ${quoted(name)} (${['tenant_id', ...columns].map(quoted).join()}) overriding system value
      select ${[escapeLiteral(this.tenant), ...values].join()} from jsonb_array_elements($1) r`;
    return (rows) => this.run(name, sql, [`[${rows.join()}]`]);
  }

  async placeWorkspace(at: { owner: string; name: string }, id: string, executor: string): Promise<void> {
    const placed = await this.tx.query(
      `update workspaces set id = $3, executor = $4 where owner = $1 and name = $2 and executor = '' returning id`,
      [at.owner, at.name, id, executor],
    );
    if (placed.length === 0) refuseArchive(`the workspace "${at.name}" has no row, or comes twice`);
  }

  async withdrawAccess(egress_allow: string[]): Promise<void> {
    await this.tx.query(`update tenants set spec = jsonb_set(spec, '{egress_allow}', $1)`, [
      JSON.stringify(egress_allow),
    ]);
    await this.tx.query('delete from documents where kind = $1', [providerGrants.kind]);
  }

  async finish(): Promise<Adjustments> {
    await this.config();
    const [finished] = await this.run<{ cancelled: number }>(
      'its rows',
      'select finish_import() as cancelled',
    );
    const taken = await this.tx.value<Omit<Adjustments, 'cancelled'>>('yield_taken_credentials()');
    return { ...taken, cancelled: finished?.cancelled ?? 0 };
  }

  async commit(caller: Caller, code: string, details: object): Promise<void> {
    await this.tx.value(`write_audit($1, 'tenant.import', $2, $3)`, [caller, code, details]);
    await this.tx.query('commit');
  }

  private async config(): Promise<TenantConfig> {
    const [row] = await this.tx.query<Rows.Tenant>('table tenants');
    const documents = await this.tx.query<Rows.Document>('table documents');
    const secrets = await this.tx.query<Rows.Secret>('table secrets');
    try {
      return this.configs.of(row as Rows.Tenant, documents, secrets);
    } catch (error) {
      return refuseArchive(`its settings or secrets cannot be read (${messageOf(error)})`);
    }
  }

  /** Whatever says where work goes, or as whom it is done, is this installation's to decide. */
  private valueOf(table: string, column: string, type: string, text: string): string {
    if (column === 'plane') return escapeLiteral(this.plane);
    if (column === 'executor') return `''`;
    if (column === 'caller')
      return `${text}::jsonb || ${escapeLiteral(JSON.stringify({ tenant: this.tenant }))}`;
    // Events are most of an archive, and nothing acts on their ids or times.
    if (table === 'events') return text;
    if (type === 'timestamp with time zone') return `checked_time(${text})`;
    const isId = /^(sessions|runs|mcp_links)\.id$|\.(session|run)_id$/.test(`${table}.${column}`);
    return isId ? `checked_id(${text})` : text;
  }

  private run<Row extends object>(what: string, sql: string, values?: unknown[]): Promise<Row[]> {
    return this.tx.query<Row>(sql, values).catch((error: Error & { code?: string }) => {
      if (error.code === 'conflict' && what !== 'tenants') refuseArchive(`${what}: a row comes twice`);
      if (archiveFaults.test(error.code ?? '')) refuseArchive(`${what}: ${error.message.slice(0, 300)}`);
      throw error;
    });
  }
}
