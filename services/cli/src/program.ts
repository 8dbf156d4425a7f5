import { Command } from 'commander';
import manifest from '../../../package.json' with { type: 'json' }; // oxlint-disable-line @nx/enforce-module-boundaries
import { commands } from './commands/index.ts';

export interface GlobalOptions {
  context?: string;
  url?: string;
  tenant?: string;
  user?: string;
  json?: boolean;
}

export const program: Command = new Command('tenon')
  .description('Runs AI agents for many tenants.')
  .version(manifest.version)
  .option('--context <name>', 'the installation and credential to use (TENON_CONTEXT)')
  .option('--url <url>', 'the gateway (TENON_URL), with the key in TENON_KEY')
  .option('--tenant <code>', 'the tenant, for a credential that reaches several')
  .option('--user <id>', 'act for this user')
  .option('--json', 'print JSON')
  .configureHelp({ showGlobalOptions: true })
  .helpCommand(false)
  .exitOverride();

/** They may stand anywhere on the command line. */
export function globalOptions(): GlobalOptions {
  return program.opts();
}

/** Gives a command of the program its arguments, options and action. */
export async function loadCommand(command: Command): Promise<void> {
  (await commands[command.name()]?.[1]())?.define(command);
  // Commander gives a --no-… option its default before this runs, and so has missed these.
  for (const option of command.options)
    if (option.negate) command.setOptionValue(option.attributeName(), true);
}
