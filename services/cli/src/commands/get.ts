import type { GuidanceScope } from '@tenon/contracts';
import { type Command, Option } from 'commander';
import { sideOf } from '../client/connect.ts';
import { type Columns, print, printTable, shortTime } from '../client/output.ts';
import { type Spec, writeManifests } from '../manifests/format.ts';
import { isScoped, nameOf, specOf } from '../manifests/kind.ts';
import { kinds, secretKind } from '../manifests/kinds.ts';
import { addressOf, kindNamed, withKind } from '../manifests/options.ts';
import { type Address, labelOf, listStored, readStored } from '../manifests/remote.ts';
import { skillKind } from '../manifests/skill-kind.ts';
import { TenantAccess } from '../manifests/tenant-access.ts';
import { globalOptions } from '../program.ts';

interface Found extends Address {
  stored: Spec;
}

const telling = ['description', 'base_url', 'url', 'command', 'cron', 'every', 'at', 'model', 'status'];

const columns: Columns<Found> = {
  name: ({ kind, name }) => labelOf({ kind, name }),
  revision: ({ stored }) => stored.revision as number | undefined,
  updated: ({ stored }) => shortTime((stored.updated_at ?? stored.created_at) as string | undefined),
  about: ({ stored }) => telling.map((field) => stored[field] as string | undefined).find(Boolean),
};

export function define(command: Command): void {
  withKind(command, '<kind>', ['all'])
    .addOption(new Option('-o, --output <format>', 'yaml is what apply reads').choices(['table', 'yaml']))
    .action(async (written: string, names: string[], options: GuidanceScope & { output?: string }) => {
      const wanted =
        written === 'all'
          ? kinds.filter((kind) => kind !== secretKind && sideOf(kind.get) === 'tenant')
          : [kindNamed(written)];
      const isOne = names.length === 1 || wanted.every(({ list }) => !list);
      const asYaml = (options.output ?? (isOne ? 'yaml' : 'table')) === 'yaml';
      await using access = new TenantAccess();
      const found: Found[] = [];
      for (const kind of wanted) {
        const address = addressOf(kind, isScoped(kind) ? options : {});
        const client = await access.clientFor(address);
        const read = (name?: string): Promise<Spec> => readStored(client, { ...address, name });
        const listed =
          names.length > 0 ? await Promise.all(names.map(read)) : await listStored(client, address);
        for (const item of listed.filter(({ built_in }) => !(built_in && asYaml))) {
          const name = nameOf(kind, item);
          // A list of skills leaves out their text.
          const stored = kind === skillKind && asYaml ? await read(name) : item;
          found.push({
            ...address,
            name,
            stored,
            tenant: sideOf(kind.get) === 'tenant' ? address.tenant : undefined,
          });
        }
      }

      if (globalOptions().json) return print(isOne ? found[0]?.stored : found.map(({ stored }) => stored));
      if (!asYaml) return printTable(found, columns);
      const manifests = found.map(({ kind, stored, ...address }) => ({
        ...address,
        kind: kind.name,
        spec: specOf(kind, stored),
      }));
      print(manifests, writeManifests(manifests).trimEnd());
    });
}
