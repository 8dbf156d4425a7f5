import type { Command } from 'commander';

/** What the Helm charts' Jobs, init containers and tests run. */
export function define(command: Command): void {
  // Process 1 of a container ignores a signal that it has no handler for.
  command.hook('preAction', () => void process.on('SIGTERM', () => process.exit(143)));

  command
    .command('keys')
    .description('create Secrets with random keys, unless they exist')
    .requiredOption('--namespace <namespace>', 'where the Secrets go')
    .option('--keys <secret>', 'the Secret for the master key and the admin key')
    .option('--servers <secret>', 'the Secret for the servers’ passwords and the NATS account')
    .option('--print', 'print the Secrets instead of creating them')
    .action(async (options: { namespace: string }) =>
      (await import('../cluster/keys.ts')).createKeys(options),
    );

  command
    .command('migrate')
    .description('wait for the database, and bring it up to date')
    .action(async () => (await import('../cluster/database.ts')).migrateWhenUp());

  command
    .command('await-migration')
    .description('wait until this release has migrated the database')
    .action(async () => (await import('../cluster/database.ts')).awaitMigration());

  command
    .command('register')
    .description('create or update tenants at TENON_URL, with TENON_ADMIN_KEY')
    .argument('<file>', 'a JSON object of tenants by their codes')
    .action(async (file: string) => (await import('../cluster/register.ts')).register(file));

  command
    .command('probe')
    .description('check that this pod’s sandbox holds, and that it can join')
    .action(async () => (await import('../cluster/probe.ts')).probe());
}
