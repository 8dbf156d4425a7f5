import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { TenonError } from '@tenon/contracts';
import { printable } from './printable.ts';

/** Rejects on Ctrl-D. */
export async function prompt(
  question: string,
  output: NodeJS.WritableStream = process.stderr,
): Promise<string> {
  using terminal = createInterface({ input: process.stdin, output, terminal: true });
  terminal.on('SIGINT', () => process.emit('SIGINT') || process.exit(130));
  return (await terminal.question(printable(question))).trim();
}

/** From a pipe, or typed unseen, so that it stays out of the shell's history and the list of processes. */
export async function readSecret(label: string): Promise<string> {
  if (!process.stdin.isTTY) return (await text(process.stdin)).replace(/\r?\n$/, '');
  process.stderr.write(`${label}: `);
  const value = await prompt('', new Writable({ write: (_chunk, _encoding, done) => done() }));
  process.stderr.write('\n');
  return value;
}

/** Before something that cannot be undone. */
export async function confirm(warning: string, { yes }: { yes?: boolean }): Promise<void> {
  if (yes) return;
  if (!process.stdin.isTTY) throw new TenonError('invalid_request', `${warning} Add --yes to go on.`);
  if (!/^y(es)?$/i.test(await prompt(`${warning} Go on? (y/N) `)))
    throw new TenonError('cancelled', 'Nothing was changed.');
}
