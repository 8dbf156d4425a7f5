import {
  createKey,
  createTenantKey,
  durationMs,
  durationUpTo,
  listKeys,
  revokeKey,
  TenantRole,
  validate,
} from '@tenon/contracts';
import { type Command, Option } from 'commander';
import { positiveNumber } from '../client/arguments.ts';
import { call, listAll } from '../client/connect.ts';
import { print, printTable, shortTime, tell } from '../client/output.ts';
import { TenantAccess } from '../manifests/tenant-access.ts';
import { globalOptions } from '../program.ts';

interface KeyOptions {
  role: TenantRole;
  name?: string;
  expires?: string;
  budget?: number;
  period: 'day' | 'month';
}

async function create({ role, name, expires, budget, period }: KeyOptions): Promise<void> {
  const { tenant: code, user } = globalOptions();
  const lifeMs = expires && durationMs(validate(durationUpTo('3660d'), expires, '--expires'));
  const body = {
    role,
    user,
    name,
    expires_at: lifeMs ? new Date(Date.now() + lifeMs).toISOString() : undefined,
    budget: budget ? { usd: budget, period } : undefined,
  };
  await using access = new TenantAccess();
  const made =
    code && !(await access.ownClient(code))
      ? await call(createTenantKey, { params: { code }, body })
      : await call(createKey, { body });
  tell(`Created the ${role} key ${made.id}. It is shown only now:`);
  print(made, made.key);
}

export function define(command: Command): void {
  command.addHelpText('after', '\nThe platform admin names the tenant with --tenant.');
  command
    .command('create')
    .description('create a key; with --user, one that acts for that user alone')
    .addOption(new Option('--role <role>').choices(TenantRole.options).default('service'))
    .option('--name <text>', 'what it is for')
    .option('--expires <duration>', 'such as 12h or 90d')
    .option('--budget <usd>', 'the most that it may spend in a period', positiveNumber)
    .addOption(new Option('--period <period>', 'of the budget').choices(['day', 'month']).default('month'))
    .action(create);
  command
    .command('list')
    .description('list the keys')
    .action(async () => {
      await using access = new TenantAccess();
      printTable(await listAll(listKeys, {}, { client: await access.enter(globalOptions().tenant) }), {
        id: (key) => key.id,
        role: (key) => key.role,
        user: (key) => key.user,
        name: (key) => key.name,
        created: (key) => shortTime(key.created_at),
        expires: (key) => shortTime(key.expires_at),
      });
    });
  command
    .command('revoke')
    .description('revoke a key')
    .argument('<id>')
    .action(async (id: string) => {
      await using access = new TenantAccess();
      await (await access.enter(globalOptions().tenant)).call(revokeKey, { params: { id } });
      print({ id }, `Revoked the key ${id}.`);
    });
}
