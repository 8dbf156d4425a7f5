import { type Frame, matchesWildcard, type ToolResult } from '@tenon/contracts';
import type { RunContext } from '../../loop/run.ts';

const changesFiles = new Set(['write_file', 'edit_file', 'apply_patch']);

export interface Deed extends Pick<ToolResult, 'status' | 'output'> {
  name: string;
  input: Record<string, unknown> | undefined;
}

/** The run's calls, divided at each check of its goal. Keeping the checklist is not work. */
export function attemptsOf({ id, history }: Pick<RunContext, 'id' | 'history'>): Deed[][] {
  return attemptsIn(history.filter(({ run_id }) => run_id === id));
}

/** The calls of every run since the session had another goal. An earlier run may have left a change unchecked. */
export function deedsToward(goal: Frame['goal'], history: RunContext['history']): Deed[] {
  const frames = history.map((event) => (event.type === 'frame.updated' ? event.data.frame : undefined));
  const other = frames.findLastIndex((frame) => frame && frame.goal !== goal);
  const set = frames.findIndex((frame, index) => frame && index > other);
  return attemptsIn(history.slice(Math.max(set, 0))).flat();
}

function attemptsIn(events: RunContext['history']): Deed[][] {
  const attempts: Deed[][] = [[]];
  const inputs = new Map<string, Deed['input']>();
  for (const { type, data } of events) {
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
