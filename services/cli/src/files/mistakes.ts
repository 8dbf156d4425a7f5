import { causesOf, TenonError } from '@tenon/contracts';
import type { z } from 'zod';

export type Path = readonly PropertyKey[];

export interface Mistake {
  file: string;
  line?: number;
  field?: string;
  message: string;
}

/** A value that was read from a file. */
export interface Located {
  file: string;
  /** The line of the field, or of its nearest parent that the file has. */
  lineOf(path: Path): number;
}

export function mistakeAt(source: Located, path: Path, message: string): Mistake {
  return { file: source.file, line: source.lineOf(path), field: path.join('.') || undefined, message };
}

/** In the form that editors can jump to. */
export function describeMistake({ file, line, field, message }: Mistake): string {
  return [line ? `${file}:${line}` : file, field, message].filter(Boolean).join(': ');
}

const mostShown = 20;

export class Mistakes extends TenonError {
  constructor(readonly mistakes: Mistake[]) {
    const lines = mistakes.slice(0, mostShown).map(describeMistake);
    if (mistakes.length > mostShown) lines.push(`… and ${mistakes.length - mostShown} more.`);
    super('invalid_request', lines.join('\n'), { mistakes });
  }
}

/** Does the work for every item, so that one run names the mistakes of all. */
export async function gatherMistakes<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Result | Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const found: Mistake[] = [];
  for (const item of items) {
    try {
      results.push(await work(item));
    } catch (error) {
      if (!(error instanceof Mistakes)) throw error;
      found.push(...error.mistakes);
    }
  }
  if (found.length > 0) throw new Mistakes(found);
  return results;
}

/** Parses the value that stands at `path` in the source. */
export function parseAt<Value>(source: Located, path: Path, schema: z.ZodType<Value>, value: unknown): Value {
  const result = schema.safeParse(value, { reportInput: true });
  if (result.success) return result.data;
  throw new Mistakes(result.error.issues.flatMap((issue) => explain(source, path, issue)));
}

function explain(source: Located, parent: Path, issue: z.core.$ZodIssue): Mistake[] {
  const path = [...parent, ...issue.path];
  if (issue.code === 'unrecognized_keys')
    return issue.keys.map((key) => mistakeAt(source, [...path, key], 'There is no such field.'));
  const causes = causesOf(issue);
  if (causes.length > 0) return causes.flatMap((cause) => explain(source, path, cause));
  if (issue.code === 'invalid_type' && issue.input === undefined)
    return [mistakeAt(source, path, 'This field is missing.')];
  const needsQuotes =
    issue.code === 'invalid_type' &&
    issue.expected === 'string' &&
    ['number', 'boolean'].includes(typeof issue.input);
  return [mistakeAt(source, path, needsQuotes ? 'Expected text: put the value in quotes.' : issue.message)];
}
