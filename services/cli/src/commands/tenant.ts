import { existsSync, openAsBlob } from 'node:fs';
import {
  createTenantKey,
  eraseTenant,
  exportTenant,
  getTenant,
  importTenant,
  listTenants,
  notFound,
  putTenant,
  type Tenant,
  TenonError,
} from '@tenon/contracts';
import { type Command, Option } from 'commander';
import { pairs, positiveNumber } from '../client/arguments.ts';
import { call, connect, listAll } from '../client/connect.ts';
import { print, printTable, tell } from '../client/output.ts';
import { confirm } from '../client/prompt.ts';
import { save } from '../client/save.ts';
import { toYaml } from '../manifests/format.ts';
import { tenantKind } from '../manifests/kinds.ts';
import { findStored } from '../manifests/remote.ts';

interface Fields {
  name?: string;
  namespace?: string;
  label?: Record<string, string>;
  budget?: number;
  period?: 'day' | 'month';
  requestsPerMinute?: number;
  concurrentRuns?: number;
}

function withFields(command: Command): Command {
  return command
    .argument('<code>')
    .option('--name <text>', 'the name that people see')
    .option('--namespace <name>', 'the Kubernetes namespace that its tools run in')
    .option('--label <name=value>', 'may be repeated', pairs)
    .option('--budget <usd>', 'the most that it may spend in a period', positiveNumber)
    .addOption(new Option('--period <period>', 'of the budget; a month unless set').choices(['day', 'month']))
    .option('--requests-per-minute <count>', 'its rate limit', positiveNumber)
    .option('--concurrent-runs <count>', 'how many of its runs may be active', positiveNumber);
}

function put(code: string, old: Partial<Tenant>, fields: Fields): Promise<Tenant> {
  const usd = fields.budget ?? old.limits?.budget?.usd;
  if (fields.period && usd === undefined)
    throw new TenonError('invalid_request', '--period goes with --budget.');
  const limits = {
    ...old.limits,
    budget:
      usd === undefined ? undefined : { usd, period: fields.period ?? old.limits?.budget?.period ?? 'month' },
    requests_per_minute: fields.requestsPerMinute ?? old.limits?.requests_per_minute,
    concurrent_runs: fields.concurrentRuns ?? old.limits?.concurrent_runs,
  };
  const { name = old.name, namespace = old.namespace, label } = fields;
  const body = { ...old, name, namespace, labels: { ...old.labels, ...label }, limits };
  return call(putTenant, { params: { code }, body });
}

async function create(code: string, fields: Fields): Promise<void> {
  if (await findStored(await connect('platform'), { kind: tenantKind, name: code }))
    throw new TenonError('conflict', `There is a tenant "${code}" already. \`tenon tenant set\` changes it.`);
  const tenant = await put(code, {}, fields);
  const { key } = await call(createTenantKey, {
    params: { code },
    body: { role: 'admin', name: 'first key' },
  });
  tell(`Created the tenant ${code}. Its first admin key is shown only now:`);
  print({ ...tenant, key }, key);
}

function passphraseHeader(): Record<string, string> {
  const passphrase = process.env.TENON_PASSPHRASE;
  // A header holds bytes, so the passphrase goes as UTF-8.
  return passphrase ? { 'x-tenon-passphrase': Buffer.from(passphrase).toString('latin1') } : {};
}

export function define(command: Command): void {
  const read = (code: string): Promise<Tenant> => call(getTenant, { params: { code } });
  const about = (name: string, description: string): Command =>
    command.command(name).description(description).argument('<code>');

  command
    .command('list')
    .description('list the tenants')
    .action(async () =>
      printTable(await listAll(listTenants), {
        code: (tenant) => tenant.code,
        name: (tenant) => tenant.name,
        status: (tenant) => tenant.status,
        namespace: (tenant) => tenant.namespace,
        budget: ({ limits: { budget } }) => budget && `$${budget.usd} a ${budget.period}`,
      }),
    );
  about('show', 'show a tenant').action(async (code: string) => {
    const tenant = await read(code);
    print(tenant, toYaml(tenant).trimEnd());
  });
  withFields(command.command('create').description('create a tenant, with a first admin key')).action(create);
  withFields(command.command('set').description('change a tenant')).action(
    async (code: string, fields: Fields) =>
      print(await put(code, await read(code), fields), `Changed the tenant ${code}.`),
  );
  for (const [name, status, description] of [
    ['suspend', 'suspended', 'refuse all of a tenant’s requests, and keep its data'],
    ['resume', 'active', 'end a suspension'],
  ] as const)
    about(name, description).action(async (code: string) =>
      print(await put(code, { ...(await read(code)), status }, {}), `The tenant ${code} is ${status}.`),
    );
  about('export', 'write all of a tenant to a file; TENON_PASSPHRASE seals its key')
    .option('-o, --output <file>', 'CODE.jsonl.gz unless given')
    .action(async (code: string, { output = `${code}.jsonl.gz` }: { output?: string }) => {
      const platform = await connect('platform');
      await save(
        await platform.send(exportTenant, { params: { code }, headers: passphraseHeader() }),
        output,
      );
      if (output !== '-') print({ file: output }, `Wrote ${output}.`);
    });
  about('import', 'make a tenant from an exported file')
    .argument('<file>')
    .action(async (code: string, file: string) => {
      if (!existsSync(file)) notFound('file', file);
      const upload = await openAsBlob(file, { type: 'application/gzip' });
      const report = await call(importTenant, { params: { code }, upload, headers: passphraseHeader() });
      print(report, `Imported the tenant ${code}: ${report.rows} rows and ${report.workspaces} workspaces.`);
      for (const warning of report.warnings) tell(`warning: ${warning}`);
    });
  about('erase', 'erase a tenant for good')
    .option('-y, --yes', 'do not ask')
    .action(async (code: string, options: { yes?: boolean }) => {
      await read(code);
      await confirm(`This erases the tenant ${code}, with all its data.`, options);
      await call(eraseTenant, { params: { code } });
      print({ code }, `Erased the tenant ${code}.`);
    });
}
