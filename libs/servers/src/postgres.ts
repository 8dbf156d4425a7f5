import { chownSync, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { totalmem } from 'node:os';
import { join } from 'node:path';
import { Client } from 'pg';
import { freePort } from './free-port.ts';
import { keptKey } from './home-keys.ts';
import { isRoot, postgresBin, progress, runQuietly } from './programs.ts';
import type { Supervisor } from './supervisor.ts';

export interface PostgresUrls {
  superuser: string;
  /** Owns the tables, and runs the migrations. */
  owner: string;
  /** What services connect as: row-level security binds it. */
  service: string;
}

/** Postgres refuses to run as root. */
const user = isRoot ? { uid: 65_534, gid: 65_534 } : undefined;

/** Named through the working directory, so that this user needs no access to the folders above it. */
const dataFolder = '/proc/self/cwd';

export async function startPostgres(supervisor: Supervisor): Promise<PostgresUrls> {
  const bin = postgresBin();
  const cwd = join(supervisor.home, 'postgres');
  const [superuser = '', owner = '', service = ''] = ['superuser', 'owner', 'service'].map((role) =>
    keptKey(supervisor.home, `postgres-${role}`),
  );
  if (!existsSync(cwd)) initialise(bin, cwd, { superuser, owner, service });

  const port = await freePort();
  const settings = {
    port,
    listen_addresses: '127.0.0.1',
    unix_socket_directories: '',
    max_connections: 300,
    // A quarter of the memory is Postgres's own advice. Only the pages that it has used are resident.
    shared_buffers: `${Math.min(Math.floor(memoryMb() / 4), 2048)}MB`,
  };
  const args = ['-D', dataFolder, ...Object.entries(settings).map(([name, value]) => `--${name}=${value}`)];
  supervisor.start({
    name: 'postgres',
    command: join(bin, 'postgres'),
    args,
    cwd,
    stopSignal: 'SIGINT',
    ...user,
  });

  const url = (role: string, password: string): string =>
    `postgres://${role}:${password}@127.0.0.1:${port}/tenon`;
  const urls = {
    superuser: url('postgres', superuser),
    owner: url('tenon_owner', owner),
    service: url('tenon_service', service),
  };
  await supervisor.untilReady('postgres', async () => {
    const client = new Client(urls.superuser);
    await client.connect();
    // Made in single-user mode, it would pass for a part of Postgres, and pg_dump would leave it out.
    await client.query('create extension if not exists vector');
    await client.end();
  });
  return urls;
}

/** The machine's, or the container's if that is less. */
function memoryMb(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Infinity) / 2 ** 20;
}

/** Built beside its place and then moved there, so that an interrupted first start leaves nothing half made. */
function initialise(bin: string, folder: string, passwords: PostgresUrls): void {
  progress('creating the database (once)');
  const cwd = `${folder}.new`;
  rmSync(cwd, { recursive: true, force: true });
  mkdirSync(cwd, { mode: 0o700 });
  if (user) chownSync(cwd, user.uid, user.gid);
  const options = { cwd, env: { PATH: '/usr/bin:/bin' }, ...user };
  runQuietly(
    join(bin, 'initdb'),
    ['-D', dataFolder, '--username=postgres', '--encoding=UTF8', '--no-locale', '--auth=reject'],
    options,
  );
  writeFileSync(join(cwd, 'pg_hba.conf'), 'host all all 127.0.0.1/32 scram-sha-256\n');
  const statements = [
    `alter role postgres password '${passwords.superuser}'`,
    `create role tenon_owner login password '${passwords.owner}'`,
    `create role tenon_service login password '${passwords.service}'`,
    'create database tenon owner tenon_owner',
  ];
  runQuietly(join(bin, 'postgres'), ['--single', '-D', dataFolder, '--exit_on_error=on', 'template1'], {
    ...options,
    input: `${statements.join('\n')}\n`,
  });
  renameSync(cwd, folder);
}
