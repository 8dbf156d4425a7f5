import { type Frame, matchesWildcard, type ToolResult } from '@tenon/contracts';
import type { RunContext } from '../../loop/run.ts';

const changesFiles = new Set(['write_file', 'edit_file', 'apply_patch']);

export interface Deed extends Pick<ToolResult, 'status' | 'output'> {
  name: string;
  input: Record<string, unknown> | undefined;
}

/** The run's calls, divided at each check of its goal. Keeping the checklist is not work. */
export function attemptsOf({ id, history }: Pick<RunContext, 'id' | 'history'>): Deed[][] {
  const attempts: Deed[][] = [[]];
  const inputs = new Map<string, Deed['input']>();
  for (const { run_id, type, data } of history) {
    if (run_id !== id) continue;
    if (type === 'goal.checked') attempts.push([]);
    if (type === 'tool.started') inputs.set(data.call_id, data.input);
    if (type === 'tool.completed' && data.name !== 'todo') {
      const { name, status, output } = data;
      attempts.at(-1)?.push({ name, input: inputs.get(data.call_id), status, output });
    }
  }
  return attempts;
}

/** What rules out that the goal is met, whatever a model says. */
export function shortfallsOf(frame: Frame, deeds: Deed[], tools: readonly string[]): string[] {
  const open = frame.items.filter(({ done }) => !done);
  const lastChange = deeds.findLastIndex(({ name, status }) => changesFiles.has(name) && status === 'ok');
  const lastRun = deeds.findLastIndex(
    ({ name, input, status }) => name === 'exec' && input && (status === 'ok' || status === 'error'),
  );
  const canRun = tools.some((pattern) => matchesWildcard(pattern, 'exec'));
  return [
    ...open.map(({ id, text }) => `Item ${id} is not ticked: ${JSON.stringify(text)}.`),
    ...(canRun && lastChange > lastRun ? ['Files were changed, and nothing has been run since.'] : []),
  ];
}
