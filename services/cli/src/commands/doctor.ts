import { styleText } from 'node:util';
import type { Command } from 'commander';
import { print } from '../client/output.ts';
import { printable } from '../client/printable.ts';
import { examine } from '../doctor/examine.ts';
import type { Finding } from '../doctor/finding.ts';
import { exitCode } from '../exit-codes.ts';
import { globalOptions } from '../program.ts';

const marks = {
  ok: styleText('green', 'ok     '),
  problem: styleText('red', 'problem'),
  skipped: styleText('dim', 'skipped'),
};

export function define(command: Command): void {
  command
    .option('--agent <name>', 'the agent whose sandbox is tried', 'default')
    .option('--no-model-calls', 'do not spend a few tokens on each provider')
    .addHelpText('after', '\nThe exit code is 1 if there is a problem.')
    .action(async (options: { agent: string; modelCalls: boolean }) => {
      const findings: Finding[] = [];
      for await (const finding of examine(options)) {
        findings.push(finding);
        if (globalOptions().json) continue;
        const { status, subject, detail, fix } = finding;
        console.log(marks[status], printable(`${subject}: ${detail}${fix ? `\n        → ${fix}` : ''}`));
      }
      print(findings, '');
      if (findings.some(({ status }) => status === 'problem')) process.exitCode = exitCode.failure;
    });
}
