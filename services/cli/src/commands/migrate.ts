import type { Command } from 'commander';
import { migrateDatabase } from '../launcher/migrations.ts';

export function define(command: Command): void {
  command.addHelpText('after', '\nIt connects as the role in TENON_DATABASE_OWNER_URL.').action(async () => {
    const applied = await migrateDatabase(process.env);
    console.log(applied.length > 0 ? `Applied ${applied.join(', ')}.` : 'The database is up to date.');
  });
}
