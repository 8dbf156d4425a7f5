import { describeCredential } from '@tenon/contracts';
import type { Command } from 'commander';
import { chosenContext, connect, localUrl } from '../client/connect.ts';
import {
  type Context,
  contextNamed,
  editConfig,
  localName,
  readConfig,
  saveContext,
} from '../client/contexts.ts';
import { print, printTable } from '../client/output.ts';
import { globalOptions } from '../program.ts';

function list(): void {
  const { current = localName, contexts } = readConfig();
  const local: Context = { url: localUrl() ?? '' };
  const rows = Object.entries({ [localName]: local, ...contexts }).map(([name, context]) => ({
    name,
    current: name === current,
    url: context.url,
    tenant: context.tenant,
    user: context.user,
    credentials: (['key', 'admin_key', 'login'] as const).filter((field) => context[field]),
  }));
  printTable(rows, {
    name: (row) => `${row.name}${row.current ? ' *' : ''}`,
    url: (row) => row.url || '(not running)',
    tenant: (row) => row.tenant,
    user: (row) => row.user,
    credentials: (row) => (row.name === localName ? 'this home’s keys' : row.credentials.join(', ')),
  });
}

async function show(): Promise<void> {
  const { name, url, key, login } = chosenContext();
  const who = await (await connect(key || login ? 'tenant' : 'platform')).call(describeCredential);
  const roles = who.tenants.map(({ code, role }) => `${role} of ${code}`);
  if (who.platform_admin) roles.unshift('platform admin');
  print(
    { context: name ?? null, url, ...who },
    `${name ? `${name}: ` : ''}${url}, as ${who.name ?? 'a key'} (${roles.join(', ') || 'no role'})`,
  );
}

export function define(command: Command): void {
  command.command('list', { isDefault: true }).description('list the contexts').action(list);
  command.command('show').description('say where commands go, and as whom').action(show);
  command
    .command('use')
    .description('make a context the current one')
    .argument('<name>')
    .action((name: string) => {
      if (name !== localName) contextNamed(name);
      editConfig(['current'], name);
      print({ current: name }, `Commands now go to ${name}.`);
    });
  command
    .command('set')
    .description('add or change a context, with --url, --tenant and --user; "" clears one')
    .argument('<name>')
    .option('--key <key>', 'a tenant’s key; `tenon login --with-key` keeps it out of the shell’s history')
    .option('--admin-key <key>', 'the platform admin’s key')
    .action((name: string, { key, adminKey }: { key?: string; adminKey?: string }) => {
      const { url, tenant, user } = globalOptions();
      if (url === undefined && !Object.hasOwn(readConfig().contexts, name))
        command.error('error: a new context needs --url');
      const given = Object.entries({ url, tenant, user, key, admin_key: adminKey }).filter(
        ([, value]) => value !== undefined,
      );
      saveContext(name, Object.fromEntries(given.map(([field, value]) => [field, value || undefined])));
      print({ name }, `Saved the context ${name}.`);
    });
  command
    .command('delete')
    .description('forget a context with its credentials')
    .argument('<name>')
    .action((name: string) => {
      contextNamed(name);
      editConfig(['contexts', name], undefined);
      if (readConfig().current === name) editConfig(['current'], undefined);
      print({ name }, `Deleted the context ${name}.`);
    });
}
