import {
  cleanJson,
  isObject,
  messageOf,
  readUtf8,
  skillLimits,
  TenonError,
  truncate,
} from '@tenon/contracts';

export interface SkillFile {
  /** The whole file, with plain line endings. */
  content: string;
  description: string;
  front_matter: Record<string, unknown>;
  warnings: string[];
}

/** YAML is parsed on the service's own thread. */
const longestFrontMatter = 16_384;
const fence = /^---[ \t]*$/;

function refuse(line: number, reason: string): never {
  throw new TenonError('invalid_request', `SKILL.md, line ${line}: ${reason}`, { file: 'SKILL.md', line });
}

function split(content: string): { open: number; close: number; lines: string[] } {
  const lines = content.split('\n');
  const open = lines.findIndex((line) => line.trim() !== '');
  if (!fence.test(lines[open] ?? ''))
    refuse(
      Math.max(open, 0) + 1,
      'the file must start with "---", then front matter with a name and a description.',
    );
  const close = lines.findIndex((line, index) => index > open && fence.test(line));
  if (close === -1) refuse(open + 1, 'the front matter has no closing "---".');
  return { open, close, lines };
}

/** What follows the front matter. */
export function instructionsOf(content: string): string {
  const { close, lines } = split(content);
  return lines
    .slice(close + 1)
    .join('\n')
    .trim();
}

/** Reads the SKILL.md of the skill `name`. Front matter that cannot be read is refused, never ignored. */
export async function readSkillFile(bytes: Uint8Array, name: string): Promise<SkillFile> {
  if (bytes.length > skillLimits.fileBytes)
    throw new TenonError('too_large', 'SKILL.md may be 256 KiB at most.');
  const content = readUtf8(bytes, 'SKILL.md');
  const { open, close, lines } = split(content);
  const source = lines.slice(open + 1, close).join('\n');
  if (source.length > longestFrontMatter)
    throw new TenonError('too_large', 'The front matter of SKILL.md may be 16,384 characters at most.');

  const warnings: string[] = [];
  const front_matter = await parseFrontMatter(source, open + 2, warnings);
  const lineOf = (key: string): number =>
    Math.max(
      lines.slice(0, close).findIndex((line) => line.startsWith(`${key}:`)),
      open,
    ) + 1;

  const { name: declared, description } = front_matter;
  if (declared === undefined) warnings.push(`SKILL.md has no name, so it is called "${name}".`);
  else if (declared !== name)
    refuse(
      lineOf('name'),
      `the skill is named ${JSON.stringify(declared)}, but is being installed as "${name}".`,
    );
  if (typeof description !== 'string' || description.trim() === '')
    refuse(
      lineOf('description'),
      'a description is required: text that says what the skill does and when to use it.',
    );
  if (description.trim().length > skillLimits.description)
    warnings.push(
      `Only the first ${skillLimits.description} characters of the description are shown to the model.`,
    );
  if ('allowed-tools' in front_matter)
    warnings.push('allowed-tools grants nothing here: the agent’s own permissions decide.');
  return {
    content,
    description: truncate(description.trim(), skillLimits.description),
    front_matter,
    warnings,
  };
}

/** Strictly first. People often leave a value with a colon or a bracket unquoted, so that is mended, with a warning. */
async function parseFrontMatter(
  source: string,
  firstLine: number,
  warnings: string[],
): Promise<Record<string, unknown>> {
  const { parseDocument } = await import('yaml');
  // In the failsafe schema every scalar is text, so `name: 2048` and `version: 1.10` stay as written.
  const parse = (text: string): ReturnType<typeof parseDocument> =>
    parseDocument(text, { schema: 'failsafe', prettyErrors: false, logLevel: 'error' });
  const lineAt = (text: string, offset: number): number =>
    firstLine + text.slice(0, offset).split('\n').length - 1;

  const quoteIfBroken = (entry: string, key: string, value: string, offset: number): string => {
    if (parse(entry).errors.length === 0) return entry;
    warnings.push(
      `SKILL.md, line ${lineAt(source, offset)}: the value of ${key} is not valid YAML, and was read as text. Put it in quotes.`,
    );
    const lines = value.split('\n');
    return `${key}: ${JSON.stringify(lines.map((line) => line.trim()).join(' '))}${'\n'.repeat(lines.length - 1)}`;
  };
  const text =
    parse(source).errors.length > 0
      ? source.replaceAll(/^([\w-]+):[ \t]+(\S.*(?:\n[ \t].*)*)/gm, quoteIfBroken)
      : source;
  const document = parse(text);
  const [error] = document.errors;
  if (error) refuse(lineAt(text, error.pos[0]), `the front matter is not valid YAML: ${error.message}`);

  let fields: unknown;
  try {
    fields = cleanJson(document.toJS());
  } catch (cause) {
    refuse(firstLine, `the front matter cannot be read: ${messageOf(cause)}`);
  }
  if (isObject(fields)) return fields;
  return refuse(firstLine, 'the front matter must hold fields, such as "name: …" and "description: …".');
}
