import { z } from 'zod';
import type { Draft } from './draft.ts';

const Rules = z.array(z.string()).default([]);

/** As Claude Code writes them, and Stem after it. */
export const ForeignPermissions = z.object({ allow: Rules, ask: Rules, deny: Rules }).optional();

const fileTools: Record<string, string[]> = {
  Read: ['read_file'],
  Edit: ['edit_file', 'write_file'],
  Write: ['write_file'],
};

export function addPermissions(
  draft: Draft,
  permissions: z.infer<typeof ForeignPermissions>,
  file: string,
): void {
  for (const outcome of ['allow', 'ask', 'deny'] as const) {
    for (const written of permissions?.[outcome] ?? []) {
      const rules = translateRule(written);
      for (const rule of rules) draft.permit(outcome, rule);
      const caveat = rules.length > 0 && caveatOf(outcome, written);
      if (caveat) draft.findings.toDo.add(caveat);
      if (rules.length === 0)
        draft.findings.leaveOut(
          { file, field: `permissions.${outcome}` },
          `Tenon has no rule like ${written}.`,
        );
    }
  }
}

function translateRule(rule: string): string[] {
  const [, tool = '', pattern] = /^([^\s()]+)(?:\((.+)\))?$/s.exec(rule.trim()) ?? [];
  if (tool.startsWith('mcp__')) return [tool.split('__').length === 2 ? `${tool}__*` : tool];
  if (tool === 'Bash') return [pattern ? `exec(${pattern.replace(/:\*$/, ' *')})` : 'exec'];
  if (tool === 'WebSearch') return ['web_search'];
  if (tool === 'WebFetch' && !pattern) return ['web_fetch'];
  if (tool === 'WebFetch' && /^domain:[\w.-]+$/.test(pattern ?? ''))
    return ['https', 'http'].map((scheme) => `web_fetch(${scheme}://${pattern?.slice('domain:'.length)}/*)`);
  const tools = Object.hasOwn(fileTools, tool) ? (fileTools[tool] ?? []) : [];
  if (!pattern) return tools;
  // Those two start outside the project, where no tool of Tenon's reaches.
  if (/^(~|\/\/)/.test(pattern)) return [];
  return pathsOf(pattern.replace(/^\.?\//, '')).flatMap((path) => tools.map((name) => `${name}(${path})`));
}

/** A `**` before a name stands for no folder or for several, and never for the start of that name. */
function pathsOf(glob: string): string[] {
  const crossing = (path: string): string => path.replaceAll(/\*\*(\/\*)?/g, '*');
  const paths = ['', '*/'].map((folders) => crossing(glob.replaceAll(/(?<=^|\/)\*\*\/(?!\*)/g, folders)));
  return [...new Set(paths)];
}

/** Where a translated rule gives more than the original did. */
function caveatOf(outcome: string, written: string): string | undefined {
  if (outcome === 'allow' && /^(Read|Edit|Write)\(.*(?<!\*)\/[^*/]*\*(?!\*)/.test(written))
    return `Check the rule from ${written}: in Tenon, * also matches subfolders.`;
  if (outcome !== 'allow' && written.startsWith('Read('))
    return `Check the rule from ${written}: it does not cover a search of a folder above those files.`;
  return undefined;
}
