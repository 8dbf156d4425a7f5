import {
  type Compacted,
  type EventData,
  type Message,
  toolCallsOf,
  type ToolCallPart,
  type ToolResult,
} from '@tenon/contracts';
import type { HistoryEvent, RunContext } from './run.ts';

const missing: ToolResult = { status: 'unknown', output: 'This call has no recorded result.' };

/** What is left of a history after its rewinds and its latest compaction. */
export interface Standing {
  /** Stands for all that came before `events`. */
  compacted?: Compacted;
  events: HistoryEvent[];
  /** The prompt files as they stand in the system prompt. */
  frozen?: EventData<'context.frozen'>;
  /** The number of the latest compaction, rewind or forgetting, each of which starts an epoch. */
  mark?: number;
}

/** Walks back from the end. A rewind jumps over what it voided, so one rewind can undo another. */
export function standing(history: readonly HistoryEvent[]): Standing {
  const found: Standing = { events: [] };
  let upTo = Infinity;
  for (const event of history.toReversed()) {
    const seq = event.seq ?? Infinity;
    if (seq > upTo) continue;
    if (seq <= (found.compacted?.through_seq ?? 0)) break;

    if (event.type === 'context.forgotten') found.mark ??= seq;
    if (event.type === 'context.compacted') {
      found.compacted ??= event.data;
      found.mark ??= seq;
    } else if (event.type === 'session.rewound' && event.data.to_seq !== null) {
      upTo = event.data.to_seq;
      found.mark ??= seq;
    } else if (event.type === 'context.frozen') found.frozen ??= event.data;
    else if (!(found.frozen && isChangeNotice(event))) found.events.push(event);
  }
  found.events.reverse();
  return found;
}

export const promptFilesSource = 'prompt_files';

/** Says how the prompt files differ from the frozen ones, so it is void once they are frozen again. */
function isChangeNotice(event: HistoryEvent): boolean {
  return event.type === 'context.added' && event.data.source === promptFilesSource;
}

/**
 * The conversation that a model is sent. Each tool call is followed at once by exactly one result,
 * in the order of the calls, whatever order the events have and wherever a fork cut them off.
 */
export function toMessages(history: readonly HistoryEvent[]): Message[] {
  const results = new Map<string, ToolResult>();
  const shownInstead = new Map<string, string>();
  for (const { type, data } of history) {
    if (type === 'tool.completed') results.set(data.call_id, data);
    if (type === 'context.admitted') shownInstead.set(data.call_id, data.text);
    if (type !== 'context.forgotten') continue;
    for (const id of data.call_ids)
      shownInstead.set(id, `[Forgotten to save room. recall_result with the id ${id} gives it back.]`);
  }

  return withLeadInPlace(history).flatMap((event): Message[] => {
    if (event.type === 'message.user') return [{ role: 'user', parts: event.data.parts }];
    if (event.type === 'context.added')
      return [{ role: 'user', parts: [{ type: 'text', text: event.data.text }] }];
    if (event.type !== 'message.assistant' || event.data.aside) return [];

    const { parts, model, epoch } = event.data;
    const answered = toolCallsOf(parts).map(({ call_id }) => {
      const { status, output, images } = results.get(call_id) ?? missing;
      return { call_id, status, output: shownInstead.get(call_id) ?? output, images };
    });
    const message: Message = { role: 'assistant', parts, model, epoch };
    return answered.length > 0 ? [message, { role: 'tool', results: answered }] : [message];
  });
}

/** Background goes before the user's message, so that the request is the last thing that the model reads. */
function withLeadInPlace(history: readonly HistoryEvent[]): readonly HistoryEvent[] {
  const at = history.findIndex((event) => event.type === 'context.added' && event.data.leads);
  const request = history.slice(0, Math.max(at, 0)).findLastIndex(({ type }) => type === 'message.user');
  return request === -1
    ? history
    : history.toSpliced(at, 1).toSpliced(request, 0, ...history.slice(at, at + 1));
}

export function eventsOf<Type extends HistoryEvent['type']>(
  run: Pick<RunContext, 'id' | 'history'>,
  type: Type,
): Extract<HistoryEvent, { type: Type }>[] {
  return run.history.filter(
    (event): event is Extract<HistoryEvent, { type: Type }> => event.run_id === run.id && event.type === type,
  );
}

export interface OpenCall extends ToolCallPart {
  started: boolean;
}

/** This run's calls that have no result. One that has started has the input that it started with. */
export function openCalls(run: RunContext): OpenCall[] {
  const completed = new Set(eventsOf(run, 'tool.completed').map(({ data }) => data.call_id));
  const started = new Map(eventsOf(run, 'tool.started').map(({ data }) => [data.call_id, data.input]));
  return toolCallsOf(eventsOf(run, 'message.assistant').at(-1)?.data.parts ?? [])
    .filter(({ call_id }) => !completed.has(call_id))
    .map((call) => ({
      ...call,
      input: started.get(call.call_id) ?? call.input,
      started: started.has(call.call_id),
    }));
}
