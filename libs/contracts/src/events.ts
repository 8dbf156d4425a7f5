import { z } from 'zod';
import { allow } from './caller.ts';
import { Compacted } from './context/compaction.ts';
import { PromptFiles } from './context/prompt-file.ts';
import { childEvents } from './delegation/children.ts';
import { frameEvents } from './delegation/frame.ts';
import { goalEvents } from './delegation/goal.ts';
import { Failure } from './errors.ts';
import { FileRef } from './files/files.ts';
import { functionEvents } from './functions/events.ts';
import { ById, Timestamp } from './ids.ts';
import { BoardEntry } from './judge/board.ts';
import { thriftEvents } from './judge/context.ts';
import { AssistantPart, ToolResult, UserPart } from './messages.ts';
import { StopReason, Usage } from './models.ts';
import { approvalEvents } from './permissions/approvals.ts';
import type { Topic } from './procedure.ts';
import { PageQuery, pageSchema, route } from './route.ts';
import { Run, WaitReason } from './runs.ts';

const message = { message_id: z.string(), text: z.string() };
const call = { call_id: z.string(), name: z.string() };
const ending = { usage: Usage, kind: Run.shape.kind.optional().describe('The run’s, unless it is "agent".') };

/** The data of each event that is stored and numbered. */
const stored = {
  'message.user': z.object({
    ...message,
    parts: z.array(UserPart),
    user: z.string().nullish(),
    files: z.array(FileRef).optional(),
  }),
  'message.assistant': z.object({
    ...message,
    parts: z.array(AssistantPart),
    model: z.string().optional(),
    epoch: z.string().optional(),
    stop_reason: StopReason.optional(),
    notices: z.array(z.string()).optional().describe('From the router, such as that images were left out.'),
    usage: Usage.optional(),
    aside: z.boolean().optional().describe('Calls made while compacting. No part of the conversation.'),
  }),
  'context.added': z.object({
    source: z.string(),
    text: z.string(),
    leads: z.boolean().optional().describe('The model reads it before the user’s message that it follows.'),
  }),
  'context.frozen': z.object({ basis: z.string(), files: PromptFiles }),
  'context.compacting': z.object({ instructions: z.string().optional() }),
  'context.compacted': Compacted,
  ...thriftEvents,
  'session.rewound': z.object({
    to_seq: z.int().nullable().describe('The conversation is again what it was after this event.'),
    files_changed: z.int().optional(),
  }),
  'board.updated': BoardEntry,
  'rewind.proposed': z.object({ reason: z.enum(['loop', 'drift']) }),
  'tool.started': z.object({ ...call, input: z.record(z.string(), z.unknown()) }),
  'tool.completed': ToolResult.extend(call),
  ...approvalEvents,
  ...functionEvents,
  ...childEvents,
  ...frameEvents,
  ...goalEvents,
  'file.sent': FileRef.extend({ call_id: z.string() }),
  'run.started': z.object({}),
  'run.waiting': z.object({ waiting_for: z.array(WaitReason) }),
  'run.completed': z.object({ output: z.string(), output_json: z.unknown().optional(), ...ending }),
  'run.failed': z.object({ error: Failure, ...ending }),
  'run.cancelled': z.object(ending),
};

const Delta = z.object({ ...message, offset: z.int().describe('In UTF-16 code units.') });

/** The data of each event that only connected clients see. */
const live = {
  'message.delta': Delta,
  'reasoning.delta': Delta,
  'message.reset': z.object({ message_id: z.string() }),
  'tool.output': z.object({ call_id: z.string(), text: z.string() }),
};

type Tagged<Schemas> = {
  [Type in keyof Schemas]: { type: Type; data: z.infer<Schemas[Type]> };
}[keyof Schemas];

const Envelope = z.object({ session_id: z.string(), run_id: z.string().nullable(), at: Timestamp });
type Envelope = z.infer<typeof Envelope>;

export type NewEvent = Tagged<typeof stored>;
export type StoredEvent = NewEvent & Envelope & { seq: number };
export type NewLiveEvent = Tagged<typeof live>;
export type LiveEvent = NewLiveEvent & Envelope & { seq?: undefined };
export type SessionEvent = StoredEvent | LiveEvent;
export type EventData<Type extends SessionEvent['type']> = Extract<
  NewEvent | NewLiveEvent,
  { type: Type }
>['data'];

function eventUnion(schemas: Record<string, z.ZodType>, envelope: z.ZodObject): z.ZodType {
  return z.union(
    Object.entries(schemas).map(([type, data]) => envelope.extend({ type: z.literal(type), data })),
  );
}

export const StoredEvent = eventUnion(stored, Envelope.extend({ seq: z.int() })).meta({
  id: 'Event',
}) as z.ZodType<StoredEvent>;

export const LiveEvent = eventUnion(live, Envelope).meta({ id: 'LiveEvent' }) as z.ZodType<LiveEvent>;

export function endsRun({ type }: SessionEvent): boolean {
  return type === 'run.completed' || type === 'run.failed' || type === 'run.cancelled';
}

export const Seq = z.coerce
  .number()
  .int()
  .min(0)
  .max(2 ** 31 - 1);

export const listEvents = route({
  service: 'session',
  name: 'listEvents',
  method: 'GET',
  path: '/v1/sessions/{id}/events',
  summary: 'List a session’s events; with Accept: text/event-stream, replay and then follow them',
  roles: allow.endUsers,
  params: ById,
  query: PageQuery.extend({ after: Seq.default(0), cursor: Seq.optional() }),
  response: pageSchema(StoredEvent),
  produces: ['text/event-stream'],
  headers: ['Last-Event-ID'],
});

/** Live events, with what a follower needs to put them in order. */
export interface LiveBatch {
  live: LiveEvent[];
  /** The last stored event that the worker knew of. */
  after: number;
  /** Grows each time a model call is repeated, also by another worker. */
  attempt: number;
}

export type FeedMessage = { stored: StoredEvent[] } | LiveBatch;

export function sessionFeed(tenant: string, session: string): Topic<FeedMessage> {
  return { subject: `feed.${tenant}.${session}` };
}
