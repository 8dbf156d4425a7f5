// What the words of one simple command come to.
import { posix } from 'node:path';
import type { Command, WordPart } from 'unbash';
import { type Argument, shells, wrappers } from './programs.ts';

/** How many of a command's first words are tried as the start of another. */
export const mostLeadingWords = 24;

export const unseen: Argument = { text: '', literal: false };

export function toArgument(word: Command['args'][number]): Argument {
  if (word.type === 'Assignment') return { text: word.text, literal: false };
  const literal = !word.text.startsWith('~') && (word.parts ?? []).every(isLiteral);
  return { text: literal ? word.value : word.text, literal };
}

function isLiteral(part: WordPart): boolean {
  if (part.type === 'DoubleQuoted') return part.parts.every(isLiteral);
  return part.type === 'Literal' || part.type === 'SingleQuoted' || part.type === 'AnsiCQuoted';
}

/**
 * The command itself and, if it is a wrapper, each command that it might run. Wrappers differ in their
 * options, so every word is tried as the start.
 */
export function startsOf(words: Argument[]): Argument[][] {
  const program = posix.basename(words[0]?.text ?? '');
  if (!wrappers.has(program)) return [words];
  const starts = [...words.keys()].filter((index) =>
    program === 'find' ? /^-(?:exec|ok)/.test(words[index - 1]?.text ?? '') : index > 0,
  );
  // xargs appends words that nobody has seen, and after another wrapper those can be a whole command.
  const programs = words.map(({ text }) => posix.basename(text));
  const xargs = programs.indexOf('xargs');
  const appended = xargs === -1 ? [] : [unseen];
  const open =
    starts.length > mostLeadingWords ||
    (xargs !== -1 && programs.slice(xargs + 1).some((name) => wrappers.has(name)));
  const inner = starts.slice(0, mostLeadingWords).map((index) => [...words.slice(index), ...appended]);
  return [words, ...inner, ...(open ? [[unseen]] : [])];
}

/** How many of the first words are options, or values of options. */
export function leadingOptions(args: Argument[]): number {
  const isOption = (index: number): boolean => args[index]?.text.startsWith('-') ?? false;
  const end = args.findIndex((_, index) => !isOption(index) && !isOption(index - 1));
  return end === -1 ? args.length : end;
}

/** Shell code that a program is given to run. Code from a pipe cannot be seen, and a script file is not read. */
export function scriptsRunBy(program: string, args: Argument[]): Argument[] {
  if (program === 'eval') return [{ text: joinWords(args), literal: args.every(({ literal }) => literal) }];
  if (program === 'trap') return args.slice(0, 2).filter(({ text }) => !text.startsWith('-'));
  if (!shells.has(program)) return [];
  const operands = args.filter(({ text }) => !text.startsWith('-'));
  if (args.some(({ text }) => /^-[a-z]*c/i.test(text))) return operands;
  return operands.length === 0 || args.some(({ text }) => /^-[a-z]*s/i.test(text)) ? [unseen] : [];
}

export function joinWords(words: Argument[]): string {
  return words.map(({ text }) => text).join(' ');
}

/** With a space at the end unless it is empty, so that `rm $x` does not begin like `rmdir`. */
export function certainStart(words: Argument[]): string {
  const end = words.findIndex(({ literal }) => !literal);
  return words
    .slice(0, end)
    .map(({ text }) => `${text} `)
    .join('');
}

export function quoteIfSpaced(word: string): string {
  return /^\S+$/.test(word) ? word : `'${word}'`;
}
