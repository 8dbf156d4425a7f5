import type { EventData, FileRef, StoredEvent, ToolCallPart, Usage } from '@tenon/contracts';

export interface ToolRow {
  type: 'tool';
  call: Pick<ToolCallPart, 'call_id' | 'name' | 'input'>;
  run: string | null;
  started?: boolean;
  /** A question that nobody has answered yet. */
  approval?: EventData<'approval.requested'>;
  result?: EventData<'tool.completed'>;
  files: FileRef[];
  children: EventData<'child.started'>[];
}

export interface EndRow {
  type: 'end';
  run: string | null;
  outcome: 'completed' | 'failed' | 'cancelled';
  usage: Usage;
  text: string;
}

/** One item of the transcript. `seq` is the event that put it there. */
export type Row = { key: string; seq: number } & (
  | { type: 'user'; run: string | null; message: EventData<'message.user'> }
  | { type: 'assistant'; text: string; reasoning: string; notices?: string[]; streaming?: boolean }
  | ToolRow
  | EndRow
  | { type: 'board'; text: string }
  | { type: 'compacted'; summary: string }
  | { type: 'rewound'; filesChanged: number }
  | { type: 'command'; command: string; text: string }
  | { type: 'unsent'; text: string }
  | { type: 'working' }
);

/** Leaves out what rewinds took back. Walking from the end lets one rewind undo another. */
function standing(events: readonly StoredEvent[]): StoredEvent[] {
  let upTo = Infinity;
  return events
    .toReversed()
    .filter((event) => {
      if (event.seq > upTo) return false;
      if (event.type === 'session.rewound') upTo = event.data.to_seq ?? upTo;
      return true;
    })
    .reverse();
}

/** `events` may be only the end of a session. What concerns a call from before them is left out. */
export function toRows(events: readonly StoredEvent[]): Row[] {
  const rows: Row[] = [];
  const calls = new Map<string, ToolRow>();
  const questions = new Map<string, Row>();
  const change = ({ call_id }: { call_id: string }, to: Partial<ToolRow>): void =>
    void Object.assign(calls.get(call_id) ?? {}, to);

  for (const event of standing(events)) {
    const { seq, run_id: run } = event;
    const at = { key: String(seq), seq };
    switch (event.type) {
      case 'message.user':
        rows.push({ ...at, type: 'user', run, message: event.data });
        break;
      case 'message.assistant': {
        const { message_id, text, parts, notices, aside } = event.data;
        if (aside) break;
        const reasoning = parts.map((part) => (part.type === 'reasoning' ? part.text : '')).join('');
        // The key is the one that the streamed draft had, so that the row stays as the reader left it.
        if (text || reasoning)
          rows.push({ key: message_id, seq, type: 'assistant', text, reasoning, notices });
        for (const call of parts.filter((part) => part.type === 'tool_call')) {
          const row = { key: call.call_id, seq, type: 'tool' as const, call, run, files: [], children: [] };
          calls.set(call.call_id, row);
          rows.push(row);
        }
        break;
      }
      case 'tool.started':
        change(event.data, { call: event.data, started: true });
        break;
      case 'tool.completed':
        change(event.data, { result: event.data, approval: undefined });
        break;
      case 'approval.requested':
        // A child agent's question is repeated here without its call.
        if (!calls.has(event.data.call_id))
          questions.set(event.data.approval_id, {
            ...at,
            type: 'tool',
            call: event.data,
            run,
            approval: event.data,
            files: [],
            children: [],
          });
        change(event.data, { approval: event.data });
        break;
      case 'approval.resolved':
        questions.delete(event.data.approval_id);
        change(event.data, { approval: undefined });
        break;
      case 'child.started':
        calls.get(event.data.call_id)?.children.push(event.data);
        break;
      case 'file.sent':
        calls.get(event.data.call_id)?.files.push(event.data);
        break;
      case 'board.updated':
        rows.push({ ...at, type: 'board', text: event.data.text });
        break;
      case 'context.compacted':
        rows.push({ ...at, type: 'compacted', summary: event.data.summary });
        break;
      case 'session.rewound':
        if (seq === events.at(-1)?.seq)
          rows.push({ ...at, type: 'rewound', filesChanged: event.data.files_changed ?? 0 });
        break;
      case 'run.completed':
        rows.push({
          ...at,
          type: 'end',
          run,
          outcome: 'completed',
          usage: event.data.usage,
          text: event.data.output,
        });
        break;
      case 'run.failed':
        rows.push({
          ...at,
          type: 'end',
          run,
          outcome: 'failed',
          usage: event.data.usage,
          text: event.data.error.message,
        });
        break;
      case 'run.cancelled':
        rows.push({ ...at, type: 'end', run, outcome: 'cancelled', usage: event.data.usage, text: '' });
        break;
      default:
    }
  }
  return [...rows, ...questions.values()];
}
