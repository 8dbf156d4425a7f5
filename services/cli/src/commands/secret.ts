import { putSecret } from '@tenon/contracts';
import type { Command } from 'commander';
import { print } from '../client/output.ts';
import { readSecret } from '../client/prompt.ts';
import { TenantAccess } from '../manifests/tenant-access.ts';
import { globalOptions } from '../program.ts';

export function define(command: Command): void {
  command
    .addHelpText('after', '\n`tenon get secrets` lists them, and `tenon delete secret NAME` deletes one.')
    .command('set')
    .description('store a secret, typed or piped in')
    .argument('<name>')
    .action(async (name: string) => {
      const body = { value: await readSecret('Value') };
      await using access = new TenantAccess();
      const secret = await (
        await access.enter(globalOptions().tenant)
      ).call(putSecret, { params: { name }, body });
      print(secret, `Stored it. Documents can refer to \${secret:${name}}.`);
    });
}
