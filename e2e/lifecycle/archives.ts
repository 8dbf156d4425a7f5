import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { Answered, Api, Json, TestTenon } from '@tenon/testing';

export async function download(api: Api, path: string, headers: object = {}): Promise<Buffer> {
  const response = await api.send('GET', path, undefined, headers);
  if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
  return Buffer.from(await response.arrayBuffer());
}

export const exportOf = (tenon: TestTenon, code: string, headers?: object): Promise<Buffer> =>
  download(tenon.platform, `/admin/v1/tenants/${code}/export`, headers);

export const importInto = (
  tenon: TestTenon,
  code: string,
  archive: Buffer,
  headers: object = {},
): Promise<Answered> =>
  tenon.platform.request('POST', `/admin/v1/tenants/${code}/import`, archive, {
    'content-type': 'application/gzip',
    ...headers,
  });

export const linesOf = (archive: Buffer): Json[] =>
  gunzipSync(archive)
    .toString()
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

export const archiveOf = (lines: Json[]): Buffer =>
  gzipSync(lines.map((line) => `${JSON.stringify(line)}\n`).join(''));

/** Changes the rows of one table, each given as an object. */
export function withRows(lines: Json[], table: string, change: (row: Json) => object): Json[] {
  let columns: string[] | undefined;
  return lines.map((line) => {
    if (!Array.isArray(line)) columns = line.table === table ? line.columns : undefined;
    if (!columns || !Array.isArray(line)) return line;
    const row = Object.fromEntries(columns.map((column, index) => [column, line[index]]));
    return Object.values({ ...row, ...change(row) });
  });
}

/** Every table, as Postgres itself lists them, that has this text in any row. */
export async function tablesWith(tenon: TestTenon, text: string): Promise<string[]> {
  const tables = await tenon.sql(`select tablename from pg_tables where schemaname = 'public'`);
  const selects = tables.map(
    ({ tablename }) =>
      `select '${tablename}' as name where exists (select from ${tablename} t where strpos(t::text, $1) > 0 or strpos(t::text, $2) > 0)`,
  );
  const found = await tenon.sql(selects.join(' union all '), [text, Buffer.from(text).toString('hex')]);
  return found.map(({ name }) => String(name)).toSorted();
}

export function filesWith(tenon: TestTenon, text: string): string[] {
  const script = 'grep -rlF -- "$0" "$1" 2>/dev/null || true';
  return execFileSync('sh', ['-c', script, text, join(tenon.home, 'volume')], { encoding: 'utf8' })
    .split('\n')
    .filter(Boolean);
}
