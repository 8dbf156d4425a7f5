import { z } from 'zod';
import { allow } from './caller.ts';
import { ById, Id, Name, Timestamp } from './ids.ts';
import { MetadataFilter } from './lifecycle/metadata-filter.ts';
import { Content } from './messages.ts';
import { SessionPermissions } from './permissions/rules.ts';
import { ModelRef, ReasoningEffort } from './providers.ts';
import { PageQuery, pageSchema, route } from './route.ts';

const Title = z.string().max(500);

const Metadata = z.record(z.string(), z.unknown()).refine((value) => JSON.stringify(value).length <= 16_384, {
  error: 'Metadata may be 16,384 characters of JSON at most',
  params: { too_large: true },
});

export const Session = z
  .object({
    id: z.string(),
    agent: z.string(),
    revision: z.int().nullable().describe('The pinned revision of the agent. Null follows the latest.'),
    title: z.string().nullable(),
    model: z.string().nullable(),
    reasoning_effort: ReasoningEffort.nullable().describe('Null leaves it to the model’s entry.'),
    user: z.string().nullable(),
    group: z.string().nullable(),
    workspace: z.string().nullable(),
    permissions: SessionPermissions,
    metadata: Metadata,
    active_run_id: z.string().nullable(),
    last_seq: z.int(),
    forked_from: z.string().nullable(),
    parent_id: z.string().nullable().describe('The session whose run delegated to this one.'),
    created_at: Timestamp,
    updated_at: Timestamp,
  })
  .meta({ id: 'Session' });
export type Session = z.infer<typeof Session>;

const SeedMessage = z
  .strictObject({ role: z.enum(['user', 'assistant']), content: Content })
  .refine(({ role, content }) => role === 'user' || typeof content === 'string', {
    path: ['content'],
    error: 'An assistant message must be text',
  });

export const NewSession = z.strictObject({
  agent: Name.default('default'),
  revision: z.int32().min(1).optional(),
  title: Title.optional(),
  model: ModelRef.optional(),
  reasoning_effort: ReasoningEffort.optional(),
  group: Name.optional().describe('Makes the session the group’s. The caller must be a member.'),
  workspace: Name.optional().describe('A named workspace, shared by the owner’s sessions that name it.'),
  permissions: SessionPermissions.optional(),
  metadata: Metadata.default({}),
  messages: z.array(SeedMessage).max(10_000).default([]).describe('Seeds the history.'),
});
export type NewSession = z.infer<typeof NewSession>;

const sessions = { service: 'session', roles: allow.users } as const;
const one = { ...sessions, path: '/v1/sessions/{id}', params: ById } as const;

export const createSession = route({
  ...sessions,
  name: 'createSession',
  roles: allow.endUsers,
  method: 'POST',
  path: '/v1/sessions',
  summary: 'Start a conversation with an agent',
  body: NewSession,
  response: Session,
  status: 201,
});

export const listSessions = route({
  ...sessions,
  name: 'listSessions',
  roles: allow.endUsers,
  method: 'GET',
  path: '/v1/sessions',
  summary: 'List the caller’s sessions, newest first',
  query: PageQuery.extend({
    agent: Name.optional(),
    parent_id: Id.optional().describe('Lists this session’s children, which are otherwise left out.'),
    metadata: MetadataFilter.optional(),
  }).loose(),
  response: pageSchema(Session),
});

export const getSession = route({
  ...one,
  name: 'getSession',
  roles: allow.endUsers,
  method: 'GET',
  summary: 'Read a session',
  response: Session,
});

export const updateSession = route({
  ...one,
  name: 'updateSession',
  roles: allow.endUsers,
  method: 'PATCH',
  summary: 'Change a session; null clears a field',
  body: z.strictObject({
    title: Title.nullish(),
    revision: z.int32().min(1).nullish().describe('Pins a revision of the agent.'),
    model: ModelRef.nullish(),
    reasoning_effort: ReasoningEffort.nullish(),
    permissions: SessionPermissions.nullish(),
    metadata: Metadata.optional(),
  }),
  response: Session,
});

export const deleteSession = route({
  ...one,
  name: 'deleteSession',
  roles: allow.endUsers,
  method: 'DELETE',
  summary: 'Delete a session with its runs and its own workspace',
});

export const forkSession = route({
  ...one,
  name: 'forkSession',
  method: 'POST',
  path: '/v1/sessions/{id}/fork',
  summary: 'Copy a session’s history and files into a new session',
  timeoutMs: 600_000,
  body: z.strictObject({
    through_seq: z
      .int32()
      .min(0)
      .optional()
      .describe('The last event to copy. By default, all before the active run.'),
    title: Title.optional(),
  }),
  response: Session,
  status: 201,
});
