import { type Frame, frameLimits, type FrameRequest, TenonError, type TodoInput } from '@tenon/contracts';
import { standing } from '../../loop/history.ts';
import type { HistoryEvent } from '../../loop/run.ts';

const empty: Frame = { goal: null, constraints: [], items: [] };

/** Read from what stands of the history, so it follows rewinds and forks. A compaction carries it over. */
export function frameOf(history: readonly HistoryEvent[]): Frame {
  const { events, compacted } = standing(history);
  return events.findLast((event) => event.type === 'frame.updated')?.data.frame ?? compacted?.frame ?? empty;
}

/** For a model. Empty if the frame is. */
export function describeFrame({ goal, constraints, items }: Frame): string {
  const section = (title: string, lines: string[]): string[] => (lines.length > 0 ? [title, ...lines] : []);
  const lines = [
    ...(goal ? [`Goal: ${goal}`] : []),
    ...section(
      'Hard constraints, in the user’s words (a later one overrides an earlier one):',
      constraints.map((text) => `- ${text}`),
    ),
    ...section(
      'Acceptance items (tick each with todo once it holds):',
      items.map(({ id, text, done }) => `${id}. [${done ? 'x' : ' '}] ${text}`),
    ),
  ];
  return lines.length > 0 ? `<task_frame>\n${lines.join('\n')}\n</task_frame>` : '';
}

/** Another goal starts with no items, since those were for the old one. Constraints hold until they are replaced. */
export function withRequest(frame: Frame, { goal, constraints, acceptance }: FrameRequest): Frame {
  const kept = goal === undefined || goal === frame.goal ? frame.items : [];
  return {
    goal: goal ?? frame.goal,
    constraints: constraints ?? frame.constraints,
    items: acceptance?.map((text, index) => ({ id: index + 1, text, done: false, by: 'user' })) ?? kept,
  };
}

function refuse(message: string): never {
  throw new TenonError('invalid_request', `${message} Nothing was changed.`);
}

function squeezed(text: string): string {
  return text.replaceAll(/\s+/g, ' ');
}

/** The agent can add to what binds it, and cannot take away what the user has asked for. */
export function withTodo(frame: Frame, todo: TodoInput, saidByUser: string[]): Frame {
  const { constraints: quotes = [], add = [], tick = [], untick = [], drop = [] } = todo;
  const constraints = [...new Set([...frame.constraints, ...quotes])];
  if (constraints.length > frameLimits.constraints)
    refuse(`constraints: a frame holds ${frameLimits.constraints} at most.`);
  const said = saidByUser.map(squeezed);
  for (const quote of constraints.filter((each) => !frame.constraints.includes(each))) {
    if (!said.some((text) => text.includes(squeezed(quote))))
      refuse(`constraints: the user did not write ${JSON.stringify(quote)}. Quote their exact words.`);
  }

  const lastId = frame.items.at(-1)?.id ?? 0;
  const all: Frame['items'] = [
    ...frame.items,
    ...add.map((text, index) => ({ id: lastId + index + 1, text, done: false, by: 'agent' as const })),
  ];
  const [ids, dropped] = [new Set(all.map(({ id }) => id)), new Set(drop)];
  for (const id of [...tick, ...untick, ...drop]) if (!ids.has(id)) refuse(`There is no item ${id}.`);
  const owed = all.find(({ id, by, done }) => dropped.has(id) && by === 'user' && !done);
  if (owed) refuse(`drop: item ${owed.id} is the user’s, and is not done.`);
  const items = all.filter(({ id }) => !dropped.has(id));
  if (items.length > frameLimits.items) refuse(`add: a frame holds ${frameLimits.items} items at most.`);

  return {
    goal: todo.goal ?? frame.goal,
    constraints,
    items: items.map((item) => ({
      ...item,
      done: (item.done || tick.includes(item.id)) && !untick.includes(item.id),
    })),
  };
}
