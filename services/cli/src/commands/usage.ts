import { getChargeback, getUsage, type Usage, UsageGroup, type UsageQuery } from '@tenon/contracts';
import type { Command } from 'commander';
import { connect, sideOf } from '../client/connect.ts';
import { print, table } from '../client/output.ts';
import { printable } from '../client/printable.ts';
import { globalOptions } from '../program.ts';

type Row = Usage & { requests: number } & Record<string, unknown>;

interface UsageOptions extends Pick<UsageQuery, 'from' | 'to' | 'agent'> {
  by?: string;
  allTenants?: boolean;
  csv?: boolean;
}

export function define(command: Command): void {
  command
    .option('--by <group>', `one of ${UsageGroup.options.join(', ')}`)
    .option('--from <date>', 'included, such as 2027-01-01')
    .option('--to <date>', 'not included')
    .option('--agent <name>', 'only this agent’s')
    .option('--all-tenants', 'for the platform admin: by any of tenant, label:NAME, provider and month')
    .option('--csv', 'print CSV')
    .action(async ({ allTenants, by = allTenants ? 'tenant' : 'model', csv, ...filters }: UsageOptions) => {
      const route = allTenants ? getChargeback : getUsage;
      const { user, tenant } = globalOptions();
      const query = {
        ...filters,
        ...(allTenants ? { tenant } : { user }),
        group_by: by,
        format: csv ? 'csv' : 'json',
      };
      const response = await (await connect(sideOf(route))).send(route, { query: query as never });
      if (csv) {
        const text = await response.text();
        return void process.stdout.write(process.stdout.isTTY ? printable(text) : text);
      }
      const report = (await response.json()) as { data: Row[]; total: Row };
      const groups = by.split(',').map((group) => group.trim());
      const count = (amount: number): string => amount.toLocaleString('en');
      const text = table([...report.data, report.total], {
        [by]: (row) =>
          row === report.total ? 'total' : groups.map((group) => row[group] as string).join(' '),
        requests: (row) => count(row.requests),
        input: (row) => count(row.input_tokens + row.cache_write_tokens),
        cached: (row) => count(row.cache_read_tokens),
        output: (row) => count(row.output_tokens),
        cost: (row) => `$${row.cost_usd.toFixed(4)}`,
      });
      print(report, text);
    });
}
