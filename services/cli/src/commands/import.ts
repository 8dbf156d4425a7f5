import { relative } from 'node:path';
import { TenonError } from '@tenon/contracts';
import type { Command } from 'commander';
import { print, tell } from '../client/output.ts';
import { printable } from '../client/printable.ts';
import { describeMistake } from '../files/mistakes.ts';
import { discover } from '../import/discover.ts';
import { manifestsOf, writeFolder } from '../import/write.ts';
import { writeManifests } from '../manifests/format.ts';
import { globalOptions } from '../program.ts';

export function define(command: Command): void {
  command
    .argument('<path>', 'a project, a home, one program’s folder, or one file')
    .option('-o, --output <folder>', 'write a new folder instead of printing')
    .action(async (path: string, { output }: { output?: string }) => {
      const { json, tenant } = globalOptions();
      if (json && !output)
        throw new TenonError('invalid_request', '--json prints the report, so name a folder with --output.');
      const findings = await discover(path);
      const manifests = manifestsOf(findings, tenant);
      const leftOut = findings.leftOut.map((each) => ({ ...each, file: relative('.', each.file) }));
      if (!json) list('Not carried over:', leftOut.map(describeMistake));
      if (manifests.length === 0)
        throw new TenonError(
          'invalid_request',
          `${path} has nothing to import from Stem, Pomeloclaw, Strata Coder, Claude Code, Cursor or Codex.`,
        );
      if (!json) list('Left for you to do:', [...findings.toDo]);

      if (output) {
        writeFolder(output, manifests);
        const documents = manifests.map(({ kind, name, tenant: code }) => ({ kind, name, tenant: code }));
        const next = `Wrote ${documents.length} documents. Read them, then: tenon diff -f ${output}; tenon apply -f ${output}`;
        print({ documents, left_out: leftOut, to_do: [...findings.toDo] }, next);
      } else if (process.stdout.isTTY) {
        console.log(printable(writeManifests(manifests.filter(({ kind }) => kind !== 'secret'))));
        tell(
          'Keys are not shown on a terminal. To keep them, pipe this to tenon apply -f -, or use --output.',
        );
      } else process.stdout.write(writeManifests(manifests));
    });
}

function list(title: string, lines: string[]): void {
  if (lines.length > 0) tell([title, ...lines.map((line) => `  ${line}`), ''].join('\n'));
}
