import { type Caller, type Failure, type Run, type SessionEvent } from '@tenon/contracts';

/** The events that a caller is shown. A user token gets only the types that are named here. */
export function visibleEvents<Event extends SessionEvent>({ token }: Caller, events: Event[]): Event[] {
  if (!token) return events;
  const hidden = token.agents.flatMap((agent) => token.hide[agent] ?? []);
  const shows = { tools: !hidden.includes('tools'), reasoning: !hidden.includes('reasoning') };
  return events.flatMap((event) => (forToken(event, shows) as Event | undefined) ?? []);
}

/** A route's answer as a user token is shown it. Only a run, or a page of them, has anything to leave out. */
export function visibleAnswer(answer: unknown): unknown {
  const shown = (value: Partial<Run>): object =>
    value.error ? { ...value, error: ownFailure(value.error) } : value;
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
    case 'function.requested':
    case 'session.rewound':
    case 'run.started':
    case 'run.waiting':
    case 'run.completed':
    case 'run.cancelled':
      return event;
    case 'run.failed':
      return { ...event, data: { ...event.data, error: ownFailure(event.data.error) } };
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

/** What a tenant or its backend has spent is not an end user's business. */
function ownFailure(failure: Failure): Failure {
  if (failure.code !== 'budget_exceeded' || failure.details?.of === 'user') return failure;
  return { code: failure.code, message: 'A budget that applies to this run is used up.' };
}
