import { spellOutHidden } from '@tenon/contracts';

type Input = Record<string, unknown>;

/** The argument that says most about a call, for its folded line. */
export function gistOf(input: Input): string {
  const values = [input.command, input.path, input.url, input.query, ...Object.values(input)];
  return (values.find((value) => typeof value === 'string') ?? '').slice(0, 300);
}

/** All of a call's input, as code. */
export function inputAsCode(input: Input): { code: string; language: string } {
  const { command, ...rest } = input;
  return typeof command === 'string' && Object.keys(rest).length === 0
    ? { code: spellOutHidden(command), language: 'bash' }
    : { code: spellOutHidden(JSON.stringify(input, null, 2)), language: 'json' };
}

/** Drops a terminal's colour codes, and the progress lines that a carriage return overwrote. */
export function asPlainOutput(output: string): string {
  return output
    .replaceAll(/\p{Cc}\[[\d;?]*[A-Za-z]/gu, (match) => (match.startsWith('\u001B') ? '' : match))
    .split(/\r?\n/)
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
    .join('\n');
}
