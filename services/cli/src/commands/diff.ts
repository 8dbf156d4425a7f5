import { styleText } from 'node:util';
import type { Command } from 'commander';
import { print, tell } from '../client/output.ts';
import { printable } from '../client/printable.ts';
import { exitCode } from '../exit-codes.ts';
import { describeDifference, differencesOf } from '../manifests/differences.ts';
import { type FileOptions, readFiles, withFiles } from '../manifests/options.ts';
import { addressFields } from '../manifests/print-results.ts';
import { labelOf } from '../manifests/remote.ts';
import { survey } from '../manifests/survey.ts';
import { TenantAccess } from '../manifests/tenant-access.ts';
import { globalOptions } from '../program.ts';

const styles: Record<string, 'bold' | 'green' | 'red'> = { '#': 'bold', '+': 'green', '-': 'red' };

export function define(command: Command): void {
  withFiles(command)
    .option('--prune', 'show what apply --prune would remove')
    .addHelpText('after', '\nThe exit code is 1 if there are differences.')
    .action(async (options: FileOptions) => {
      await using access = new TenantAccess();
      const { platform, tenants } = await survey(await readFiles(options), access, options.prune ?? false);
      const plans = [platform, ...tenants];
      const differences = plans.flatMap(differencesOf);
      if (globalOptions().json)
        print(
          differences.map(({ address, before, after }) => ({ ...addressFields(address), before, after })),
        );
      else
        for (const line of differences.flatMap(describeDifference))
          console.log(styleText(styles[line.charAt(0)] ?? 'none', printable(line)));

      for (const { declared, stored, unseen } of plans.flatMap(({ changes }) => changes))
        if (stored && unseen.length > 0) tell(`${labelOf(declared)}: not compared: ${unseen.join(', ')}`);
      for (const { code, state } of tenants)
        if (state === 'suspended') tell(`tenant/${code}: not compared, since it is suspended`);
      if (differences.length > 0) process.exitCode = exitCode.failure;
    });
}
