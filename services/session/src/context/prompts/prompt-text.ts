import { PromptFileName, type PromptFiles } from '@tenon/contracts';

const precedence =
  'These files guide you. Where they conflict, the earlier of these wins: the platform’s rules and permissions, the instructions above, what the user asks for now, AGENTS.md, TOOLS.md, SOUL.md, HEARTBEAT.md. MEMORY.md holds facts, not rules.';

function quote(files: PromptFiles, names: readonly PromptFileName[]): string {
  return names.map((name) => `<file name="${name}">\n${files[name] ?? ''}\n</file>`).join('\n\n');
}

export function promptFilesSection(files: PromptFiles): string {
  const names = PromptFileName.options.filter((name) => files[name]);
  return names.length > 0 ? `${precedence}\n\n${quote(files, names)}` : '';
}

export const noChanges = 'Your prompt files again read as they do in the system prompt.';

/** Tells a model how the files now differ from those in its system prompt. */
export function changeNotice(frozen: PromptFiles, current: PromptFiles): string {
  const changed = PromptFileName.options.filter((name) => frozen[name] !== current[name]);
  if (changed.length === 0) return noChanges;
  return `These prompt files have changed. This text replaces theirs in the system prompt, and any earlier notice.\n\n${quote(current, changed)}`;
}
