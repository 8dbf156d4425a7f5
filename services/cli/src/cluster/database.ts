import { messageOf } from '@tenon/contracts';
import { isMigrated, PostgresUrl } from '@tenon/database';
import { Environment, log, pause } from '@tenon/runtime';
import { z } from 'zod';
import { migrateDatabase } from '../launcher/migrations.ts';

// Postgres, the migration and the services start at once and wait for each other. A Helm hook could not order
// them: one that runs before the release has no bundled Postgres, and one that runs after it is never reached.

const DatabaseVariables = z.object({ TENON_DATABASE_URL: PostgresUrl });

export async function migrateWhenUp(): Promise<void> {
  await untilDatabaseIs('up');
  const applied = await migrateDatabase(process.env);
  log.info({ applied }, 'the database is up to date');
}

export function awaitMigration(): Promise<void> {
  return untilDatabaseIs('migrated');
}

async function untilDatabaseIs(wanted: 'up' | 'migrated'): Promise<void> {
  const { TENON_DATABASE_URL } = new Environment(process.env).read(DatabaseVariables);
  for (let reported = ''; ; await pause(1000)) {
    try {
      if ((await isMigrated(TENON_DATABASE_URL)) || wanted === 'up') return;
      throw new Error('The migration of this release has not run yet.');
    } catch (error) {
      const cause = messageOf(error);
      if (cause !== reported) log.info({ cause }, 'waiting for the database');
      reported = cause;
    }
  }
}
