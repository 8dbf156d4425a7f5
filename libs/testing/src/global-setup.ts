import { existsSync, globSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { migrate } from '@tenon/database';
import { pause } from '@tenon/runtime';
import {
  findOnPath,
  natsProgram,
  type PostgresUrls,
  progress,
  sandboxBin,
  startPostgres,
  Supervisor,
  valkeyProgram,
} from '@tenon/servers';
import { Client } from 'pg';
import type { TestProject } from 'vitest/node';

declare module 'vitest' {
  export interface ProvidedContext {
    postgres: PostgresUrls;
    /** A folder that is removed when the run ends. */
    scratch: string;
  }
}

/** One Postgres for the whole run. Its migrated database is the template that each test file clones. */
export default async function setUp(project: TestProject): Promise<() => Promise<void>> {
  natsProgram();
  valkeyProgram();
  sandboxBin();
  for (const program of ['bash', 'diff', 'git', 'script', 'tar'])
    if (!findOnPath(program)) progress(`${program} is not on PATH, so the tests that run it will fail`);
  const supervisor = new Supervisor(mkdtempSync(join(tmpdir(), 'tenon-test-')));
  const tearDown = async (): Promise<void> => {
    // A worker's shared Tenon stops when the worker has ended, and needs Postgres until then.
    const running = (): string[] => globSync('*/run/tenon.pid', { cwd: supervisor.home });
    for (let waited = 0; running().length > 0 && waited < 30_000; waited += 50) await pause(50);
    await supervisor.stop();
    rmSync(supervisor.home, { recursive: true });
  };
  // On Ctrl-C, Vitest exits without tearing down.
  const pidFile = join(supervisor.home, 'run/postgres.pid');
  process.once(
    'exit',
    () => existsSync(pidFile) && process.kill(Number(readFileSync(pidFile, 'utf8')), 'SIGQUIT'),
  );
  try {
    const postgres = await startPostgres(supervisor);
    await migrate(postgres.owner, 'tenon_service');
    const client = new Client(postgres.superuser);
    await client.connect();
    await client.query('alter database tenon is_template true');
    // Its data is thrown away. A test that kills Postgres starts one of its own, with the real settings.
    for (const setting of ['fsync', 'full_page_writes', 'autovacuum'])
      await client.query(`alter system set ${setting} = off`);
    await client.query('select pg_reload_conf()');
    await client.end();
    project.provide('postgres', postgres);
    project.provide('scratch', supervisor.home);
    return tearDown;
  } catch (error) {
    await tearDown();
    throw error;
  }
}
