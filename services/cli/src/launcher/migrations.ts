import { messageOf } from '@tenon/contracts';
import { migrate, PostgresUrl } from '@tenon/database';
import { Environment, SetupError, type Variables } from '@tenon/runtime';
import { z } from 'zod';

const MigrationVariables = z.object({
  TENON_DATABASE_URL: PostgresUrl,
  TENON_DATABASE_OWNER_URL: PostgresUrl,
});

/** Returns the names of the migrations that it applied. */
export async function migrateDatabase(variables: Variables): Promise<string[]> {
  const { TENON_DATABASE_URL, TENON_DATABASE_OWNER_URL } = new Environment(variables).read(
    MigrationVariables,
  );
  try {
    return await migrate(TENON_DATABASE_OWNER_URL, decodeURIComponent(new URL(TENON_DATABASE_URL).username));
  } catch (error) {
    throw new SetupError(
      `Migrating through TENON_DATABASE_OWNER_URL failed, and nothing was changed: ${messageOf(error)}`,
    );
  }
}
