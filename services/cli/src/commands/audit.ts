import { listAudit, verifyAudit } from '@tenon/contracts';
import type { Command } from 'commander';
import { withLimit } from '../client/arguments.ts';
import { call, listAll } from '../client/connect.ts';
import { print, printTable, shortTime } from '../client/output.ts';
import { exitCode } from '../exit-codes.ts';

export function define(command: Command): void {
  withLimit(command.command('list', { isDefault: true }).description('list the entries, newest first'))
    .option('--action <action>', 'such as document.put')
    .action(async ({ action, limit }: { action?: string; limit: number }) =>
      printTable(await listAll(listAudit, { query: { action } }, { most: limit }), {
        at: (entry) => shortTime(entry.at),
        actor: ({ actor }) => (actor.user ? `${actor.user} (${actor.role})` : actor.role),
        action: (entry) => entry.action,
        target: (entry) => entry.target,
      }),
    );
  command
    .command('verify')
    .description('check that no sealed entry has been changed or removed')
    .action(async () => {
      const verdict = await call(verifyAudit);
      const { valid, sealed_through, unsealed, problem } = verdict;
      print(
        verdict,
        valid
          ? `The chain holds through entry ${sealed_through}; ${unsealed} are not sealed yet.`
          : `The chain is broken: ${problem}`,
      );
      if (!valid) process.exitCode = exitCode.failure;
    });
}
