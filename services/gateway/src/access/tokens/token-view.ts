import { type Caller, type Failure, type Run, type SessionEvent } from '@tenon/contracts';

/** The events that a caller is shown. A user token gets only the types that are named here. */
export function visibleEvents<Event extends SessionEvent>({ token }: Caller, events: Event[]): Event[] {
  if (!token) return events;
  const hidden = Object.values(token.hide).flat();
  const shows = { tools: !hidden.includes('tools'), reasoning: !hidden.includes('reasoning') };
  return events.flatMap((event) => (forToken(event, shows) as Event | undefined) ?? []);
}

/** A route's answer as a user token is shown it. Only a run, or a page of them, has anything to leave out. */
export function visibleAnswer({ token }: Caller, answer: unknown): unknown {
  if (!token) return answer;
  const tools = !Object.values(token.hide).flat().includes('tools');
  const shown = (value: Partial<Run>): object => visibleOutcome(value, tools);
  const { data } = answer as { data?: Run[] };
  return Array.isArray(data) ? { ...(answer as object), data: data.map(shown) } : shown(answer as Run);
}

function forToken(
  event: SessionEvent,
  shows: { tools: boolean; reasoning: boolean },
): SessionEvent | undefined {
  switch (event.type) {
    case 'message.user':
    case 'message.delta':
    case 'message.reset':
    case 'file.sent':
    case 'session.rewound':
    case 'run.started':
    case 'run.waiting':
    case 'run.cancelled':
      return event;
    case 'run.completed':
    case 'run.failed':
      return { ...event, data: visibleOutcome(event.data, shows.tools) } as SessionEvent;
    case 'function.requested':
      return event.data.for_backend ? undefined : event;
    case 'reasoning.delta':
      return shows.reasoning ? event : undefined;
    case 'tool.started':
    case 'tool.output':
    case 'tool.completed':
      return shows.tools ? event : undefined;
    case 'approval.requested':
      return shows.tools || !(event.data.requires_service || event.data.requires_admin) ? event : undefined;
    case 'approval.resolved':
      return {
        ...event,
        data: { ...event.data, by: null, ...(!shows.tools && { input: null, reason: null }) },
      };
    case 'message.assistant': {
      const { message_id, text, stop_reason, aside } = event.data;
      const wanted = { text: true, reasoning: shows.reasoning, tool_call: shows.tools };
      const parts = event.data.parts.flatMap((part) =>
        part.type !== 'opaque' && wanted[part.type] ? [{ ...part, opaque: undefined }] : [],
      );
      return aside ? undefined : { ...event, data: { message_id, text, stop_reason, parts } };
    }
    default:
      return undefined;
  }
}

/** A tool run's outcome is its tool's result, and a compaction's is a summary of such results. */
function visibleOutcome(outcome: Partial<Run>, showsTools: boolean): Partial<Run> {
  const { kind, output, output_json, error } = outcome;
  if (showsTools || (kind !== 'tool' && kind !== 'compaction'))
    return error ? { ...outcome, error: ownFailure(error) } : outcome;
  return {
    ...outcome,
    output: output && '',
    output_json: output_json === undefined ? undefined : null,
    error: error && { code: error.code, message: 'The run failed.' },
  };
}

/** What a tenant or its backend has spent is not an end user's business. */
function ownFailure(failure: Failure): Failure {
  if (failure.code !== 'budget_exceeded' || failure.details?.of === 'user') return failure;
  return { code: failure.code, message: 'A budget that applies to this run is used up.' };
}
