import type { Command } from 'commander';
import { tell } from '../client/output.ts';
import { describeMistake } from '../files/mistakes.ts';
import { applyManifests } from '../manifests/apply.ts';
import { type FileOptions, readFiles, withFiles } from '../manifests/options.ts';
import { printResults } from '../manifests/print-results.ts';

export function define(command: Command): void {
  withFiles(command)
    .option('--prune', 'delete the other documents of the declared kinds; suspend the other tenants')
    .option('--dry-run', 'check the files and say what would happen')
    .action(async (options: FileOptions & { dryRun?: boolean }) => {
      const { results, warnings } = await applyManifests(await readFiles(options), options);
      printResults(results, options.dryRun ? ' (dry run)' : '');
      for (const warning of warnings) tell(`warning: ${describeMistake(warning)}`);
    });
}
