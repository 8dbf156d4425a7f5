import type { NewEvent, TimelineRow } from '@tenon/contracts';

/** An event without its content. */
export interface Mark {
  seq: number;
  type: NewEvent['type'];
  at: Date;
  call_id: string | null;
  child_run_id: string | null;
  name: string | null;
  status: string | null;
}

/** Each type of row, with the events that open and close one. They are paired by `child_run_id` or `call_id`. */
const spans: { type: string; opens?: Mark['type']; closes: Mark['type'] }[] = [
  { type: 'tool', opens: 'tool.started', closes: 'tool.completed' },
  { type: 'approval', opens: 'approval.requested', closes: 'approval.resolved' },
  { type: 'subagent', opens: 'child.started', closes: 'child.ended' },
];

export const markedEvents: string[] = [
  'message.assistant',
  ...spans.flatMap(({ opens, closes }) => (opens ? [opens, closes] : [closes])),
];

export function toTimeline(
  marks: Mark[],
  modelCalls: TimelineRow[],
  decisions: TimelineRow[],
): TimelineRow[] {
  const rows = new Map<string, TimelineRow>();
  for (const { seq, type, call_id, child_run_id, name, status, ...mark } of marks) {
    const at = mark.at.toISOString();
    const span = spans.find(({ opens, closes }) => type === opens || type === closes);
    if (!span) {
      // An answer is stored straight after the call that made it.
      modelCalls
        .findLast((call) => call.status === 'completed' && !call.purpose && call.started_at <= at)
        ?.seqs.push(seq);
      continue;
    }
    // A denied call never starts, and a recovered one starts twice.
    const id = `${span.type}:${child_run_id ?? call_id ?? seq}`;
    const row = rows.get(id) ?? {
      id,
      type: span.type,
      name: name ?? '',
      purpose: null,
      status: null,
      started_at: at,
      ended_at: null,
      usage: null,
      run_id: child_run_id ?? undefined,
      seqs: [],
    };
    rows.set(id, { ...row, seqs: [...row.seqs, seq], ...(type === span.closes && { status, ended_at: at }) });
  }
  return [...decisions, ...modelCalls, ...rows.values()].toSorted(
    (a, b) => Date.parse(a.started_at) - Date.parse(b.started_at),
  );
}
