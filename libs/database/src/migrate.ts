import { randomUUID } from 'node:crypto';
import { globSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { packageRoot, SetupError, sha256 } from '@tenon/runtime';
import { Client } from 'pg';

/** Prisma's own lock and table, so that `prisma migrate status` understands the result. */
const prismaLock = 72_707_369;
const ledger = `
  create table if not exists _prisma_migrations (
    id varchar(36) primary key, checksum varchar(64) not null, finished_at timestamptz,
    migration_name varchar(255) not null, logs text, rolled_back_at timestamptz,
    started_at timestamptz not null default now(), applied_steps_count int not null default 0
  )`;

/** The ledger's comment lists the latest versions that were applied, newest first. Any role can read it. */
const versionsKept = 20;

function readSql(pattern: string): { path: string; sql: string }[] {
  const cwd = join(packageRoot, 'prisma');
  return globSync(pattern, { cwd })
    .toSorted()
    .map((path) => ({ path, sql: readFileSync(join(cwd, path), 'utf8') }));
}

/**
 * Applies new migrations, then the current functions and grants, all in one transaction.
 * Prisma's schema engine is not used: it is a separate download, which a closed network cannot get.
 */
export async function migrate(ownerUrl: string, serviceRole: string): Promise<string[]> {
  const client = new Client({ connectionString: ownerUrl, connectionTimeoutMillis: 10_000 });
  await client.connect();
  try {
    await client.query(`begin; select pg_advisory_xact_lock(${prismaLock}); ${ledger}`);
    const applied = await applyMigrations(client);
    await applyFunctions(client, serviceRole);
    await client.query('commit');
    return applied;
  } finally {
    await client.end();
  }
}

/** Whether this release has migrated the database. It stays true for its replicas while a later one rolls out. */
export async function isMigrated(serviceUrl: string): Promise<boolean> {
  const client = new Client({ connectionString: serviceUrl, connectionTimeoutMillis: 10_000 });
  await client.on('error', () => {}).connect();
  try {
    return (await appliedVersions(client)).includes(versionFor(client.user ?? ''));
  } finally {
    await client.end();
  }
}

function versionFor(serviceRole: string): string {
  return sha256(
    serviceRole +
      readSql('**/*.sql')
        .map(({ sql }) => sql)
        .join('\n'),
  );
}

async function appliedVersions(client: Client): Promise<string[]> {
  const { rows } = await client.query<{ versions: string | null }>(
    `select obj_description(to_regclass('_prisma_migrations'), 'pg_class') as versions`,
  );
  return rows[0]?.versions?.split(' ') ?? [];
}

async function applyMigrations(client: Client): Promise<string[]> {
  const { rows } = await client.query<{ migration_name: string; checksum: string }>(
    'table _prisma_migrations',
  );
  const checksums = new Map(rows.map((row) => [row.migration_name, row.checksum]));
  const applied: string[] = [];
  for (const { path, sql } of readSql('migrations/*/migration.sql')) {
    const name = basename(dirname(path));
    const checksum = sha256(sql);
    if (checksums.get(name) === checksum) continue;
    if (checksums.has(name))
      throw new SetupError(`The migration ${name} differs from the one that this database ran.`);
    await client.query(sql);
    await client.query(
      `insert into _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
       values ($1, $2, $3, now(), 1)`,
      [randomUUID(), checksum, name],
    );
    applied.push(name);
  }
  return applied;
}

/** Skipped when nothing changed, since replacing a trigger locks its table against running replicas. */
async function applyFunctions(client: Client, serviceRole: string): Promise<void> {
  const sql = [...readSql('functions/*.sql'), ...readSql('grants.sql')].map((file) => file.sql).join('\n');
  const [version, earlier] = [versionFor(serviceRole), await appliedVersions(client)];
  if (earlier[0] === version) return;
  const versions = [version, ...earlier].slice(0, versionsKept).join(' ');
  await client.query(`select set_config('tenon.service_role', $1, true)`, [serviceRole]);
  // pg_temp goes last in the path that SECURITY DEFINER functions keep, or a temporary table could stand in for ours.
  await client.query(
    `select set_config('search_path', quote_ident(current_schema()) || ', public, pg_temp', true)`,
  );
  await client.query(
    `set local check_function_bodies = off; ${sql}; comment on table _prisma_migrations is '${versions}'`,
  );
}
