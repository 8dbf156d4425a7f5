import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { migrate } from '@tenon/database';
import {
  natsProgram,
  type PostgresUrls,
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
  }
}

/** One Postgres for the whole run. Its migrated database is the template that each test file clones. */
export default async function setUp(project: TestProject): Promise<() => Promise<void>> {
  natsProgram();
  valkeyProgram();
  sandboxBin();
  const supervisor = new Supervisor(mkdtempSync(join(tmpdir(), 'tenon-test-')));
  const tearDown = async (): Promise<void> => {
    await supervisor.stop();
    rmSync(supervisor.home, { recursive: true });
  };
  try {
    const postgres = await startPostgres(supervisor);
    await migrate(postgres.owner, 'tenon_service');
    const client = new Client(postgres.superuser);
    await client.connect();
    await client.query('alter database tenon is_template true');
    await client.end();
    project.provide('postgres', postgres);
    return tearDown;
  } catch (error) {
    await tearDown();
    throw error;
  }
}
