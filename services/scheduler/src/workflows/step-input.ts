import { TenonError } from '@tenon/contracts';

/** Returns a copy of a tool's input in which each string, at any depth, has been replaced. */
export async function mapStrings(
  value: unknown,
  field: string,
  replace: (text: string, field: string) => Promise<unknown>,
): Promise<unknown> {
  if (typeof value === 'string') return replace(value, field);
  if (typeof value !== 'object' || value === null) return value;
  const entries: [string, unknown][] = [];
  for (const [key, child] of Object.entries(value))
    entries.push([key, await mapStrings(child, `${field}.${key}`, replace)]);
  return Array.isArray(value) ? entries.map(([, child]) => child) : Object.fromEntries(entries);
}

export function isCommand(field: string): boolean {
  return field.endsWith('.input.command');
}

/** Stands for a value while a command is checked. */
const hole = '\uFFFC';

/** The stretches of a command in which a single quote does not quote. A here-document counts to the end. */
const unquotable = new RegExp(
  [
    /\\[^]|\$\uFFFC/,
    /\$'(?:\\[^]|[^'\\])*'?|'[^']*'?/,
    /"(?:\\[^]|[^"\\])*?(?:\$\([^]*|"|$)/,
    /`(?:\\[^]|[^`\\])*`?/,
    /\$\{[^}]*/,
    /(?<![^\s;&|(])#.*/,
    /(?:<<|\(\(|\$\[|\[\[)[^]*/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

/** A value in a command is put in single quotes. That only holds it where the shell is reading plain words. */
export function checkCommand(template: string, field: string): void {
  // These tags write text too, and would slip past the check below.
  if (/\{%-?\s*(echo|liquid|cycle)\b/.test(template))
    throw new TenonError('invalid_request', `${field}: write a command's values as {{ value }}.`);
  const shape = template.replaceAll(/\{\{.*?\}\}|\{%.*?%\}/gs, (tag) =>
    tag.startsWith('{%') || /\|\s*raw\s*-?\}\}$/.test(tag) ? '' : hole,
  );
  if (!shape.match(unquotable)?.some((stretch) => stretch.includes(hole))) return;
  throw new TenonError(
    'invalid_request',
    `${field}: a {{ value }} must be a plain word of the command, outside quotes, comments and here-documents. Tenon quotes it.`,
  );
}
