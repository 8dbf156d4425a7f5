import { type GuidanceScope, hasCode, TenonError } from '@tenon/contracts';
import type { Command } from 'commander';
import { confirm } from '../client/prompt.ts';
import type { Result } from '../manifests/apply.ts';
import { tenantKind } from '../manifests/kinds.ts';
import {
  addressOf,
  type FileOptions,
  kindNamed,
  readFiles,
  withFiles,
  withKind,
} from '../manifests/options.ts';
import { printResults } from '../manifests/print-results.ts';
import { type Address, labelOf, remove } from '../manifests/remote.ts';
import { TenantAccess } from '../manifests/tenant-access.ts';

type Options = FileOptions & GuidanceScope & { yes?: boolean };

export function define(command: Command): void {
  withFiles(withKind(command, '[kind]'), { required: false })
    .option('-y, --yes', 'do not ask before erasing a user')
    .addHelpText('after', '\nWith -f, tenants and settings are left as they are.')
    .action(async (kind: string | undefined, names: string[], options: Options) => {
      const addresses = await addressesOf(kind, names, options);
      const users = addresses.filter((address) => address.kind.name === 'user').map(labelOf);
      if (users.length > 0) await confirm(`This erases ${users.join(', ')}, with all their data.`, options);

      await using access = new TenantAccess();
      const results: Result[] = [];
      try {
        for (const address of addresses) {
          try {
            await remove(await access.clientFor(address), address);
            results.push({ address, action: 'deleted' });
          } catch (error) {
            if (!options.file || !hasCode(error, 'not_found')) throw error;
            results.push({ address, action: 'unchanged' });
          }
        }
      } finally {
        if (results.length > 0) printResults(results);
      }
    });
}

async function addressesOf(
  written: string | undefined,
  names: string[],
  options: Options,
): Promise<Address[]> {
  if (options.file && !written)
    return (await readFiles(options)).filter(({ kind }) => kind.delete).toReversed();
  if (options.file || !written || names.length === 0)
    throw new TenonError('invalid_request', 'Give a kind and names, or files with -f.');
  const kind = kindNamed(written);
  if (kind === tenantKind)
    throw new TenonError('invalid_request', 'Use `tenon tenant suspend`, or `tenon tenant erase`.');
  return names.map((name) => addressOf(kind, options, name));
}
