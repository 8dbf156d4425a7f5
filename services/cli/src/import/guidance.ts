import { existsSync, globSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { longestPromptFile, type PromptFileName, SkillName } from '@tenon/contracts';
import { Mistakes } from '../files/mistakes.ts';
import { readText } from '../files/read-text.ts';
import { type Draft, toName } from './draft.ts';

interface Page {
  fields: Record<string, string>;
  body: string;
}

/** Read line by line, since Cursor's front matter is not YAML. A list or a folded text becomes one line. */
async function readPage(draft: Draft, file: string): Promise<Page | undefined> {
  try {
    const text = await readText(file);
    const [whole = '', head = ''] = /^\s*---[ \t]*\n([^]*?\n)?---[ \t]*(?:\n|$)/.exec(text) ?? [];
    const entries = [...head.matchAll(/^([\w-]+):(.*(?:\n[ \t-].*)*)/gm)].map(([, key, value = '']) => [
      key,
      value
        .replace(/^\s*[>|][+-]?\s*\n/, '')
        .replaceAll(/\s+/g, ' ')
        .trim()
        .replace(/^(["'])(.*)\1$/, '$2'),
    ]);
    return { fields: Object.fromEntries(entries) as Page['fields'], body: text.slice(whole.length).trim() };
  } catch (error) {
    if (!(error instanceof Mistakes)) throw error;
    draft.findings.leftOut.push(...error.mistakes);
    return undefined;
  }
}

export async function addSkills(draft: Draft, folder: string): Promise<void> {
  for (const file of globSync('*/SKILL.md', { cwd: folder })
    .toSorted()
    .map((path) => join(folder, path))) {
    const page = await readPage(draft, file);
    const name = page?.fields.name || basename(dirname(file));
    const fault = SkillName.safeParse(name).error?.issues[0]?.message;
    if (!page) continue;
    if (fault) draft.findings.leaveOut({ file, field: 'name' }, fault);
    else if (!page.fields.description) draft.findings.leaveOut({ file }, 'A skill needs a description.');
    else draft.add('skill', name, { folder: resolve(dirname(file)) }, { file });
  }
}

/** Adds a file's text to a prompt file. One that does not fit there becomes a skill, which is read on demand. */
export async function addPrompt(
  draft: Draft,
  file: string,
  name: PromptFileName = 'AGENTS.md',
): Promise<void> {
  const page = existsSync(file) ? await readPage(draft, file) : undefined;
  if (page) appendTo(draft, name, file, page);
}

/** A rule that always applies joins AGENTS.md, and one that applies to some files or on request becomes a skill. */
export async function addRules(
  draft: Draft,
  folder: string,
  isAlways: (fields: Page['fields']) => boolean,
): Promise<void> {
  for (const file of globSync('**/*.{md,mdc}', { cwd: folder })
    .toSorted()
    .map((path) => join(folder, path))) {
    const page = await readPage(draft, file);
    if (page && isAlways(page.fields)) appendTo(draft, 'AGENTS.md', file, page);
    else if (page?.body) addAsSkill(draft, file, page);
  }
}

function appendTo(draft: Draft, name: PromptFileName, file: string, page: Page): void {
  const included = /^@(\S+)$/gm;
  for (const [, path] of page.body.matchAll(included))
    if (path !== 'AGENTS.md')
      draft.findings.leaveOut({ file, field: `@${path}` }, 'An included file is not followed.');
  const body = page.body.replaceAll(included, '').trim();
  const prompt = draft.spec('prompt', name) as { content: string } | undefined;
  if (!body || prompt?.content.includes(body)) return;
  const content = prompt ? `${prompt.content}\n${body}\n` : `${body}\n`;
  if (content.length > longestPromptFile) {
    draft.findings.toDo.add(
      `${file} does not fit in ${name}, so it is now a skill, which an agent reads only when it chooses.`,
    );
    addAsSkill(draft, file, page);
  } else if (prompt) prompt.content = content;
  else draft.add('prompt', name, { content }, { file });
}

function addAsSkill(draft: Draft, file: string, { fields, body }: Page): void {
  const title = basename(/^RULE\.md$/i.test(basename(file)) ? dirname(file) : file).replace(/\.mdc?$/, '');
  const name = `rules-${toName(title)
    .toLowerCase()
    .replaceAll(/[^a-z0-9]+/g, '-')}`.replace(/-$/, '');
  const files = fields.globs || fields.paths;
  const description = [
    fields.description || `The rules called ${title}.`,
    files && `Read before working on ${files}`,
  ];
  const head = `name: ${name}\ndescription: ${JSON.stringify(description.filter(Boolean).join(' '))}`;
  draft.add('skill', name, { content: `---\n${head}\n---\n\n${body}\n` }, { file });
}
