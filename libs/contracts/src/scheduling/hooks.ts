import { z } from 'zod';
import { allow } from '../caller.ts';
import { documentApi } from '../documents.ts';
import { ById, ByName, Id, Name, Timestamp } from '../ids.ts';
import { procedure } from '../procedure.ts';
import { PageQuery, pageSchema, route } from '../route.ts';
import { SecretText } from '../secrets.ts';
import { UserId } from '../users.ts';
import { Delivery, DeliverTarget, WebhookHeaders, WebhookHeaderValue, WebhookUrl } from './deliveries.ts';
import { ApprovalPolicy, Deadline, Launch } from './launches.ts';
import { PromptText } from './schedules.ts';
import { LiquidCondition, LiquidTemplate } from './workflows.ts';

/** Half of what a message may hold, which leaves room for the prompt. */
export const hookPayloadBytes: number = 512 * 1024;

const Callback = z.object({
  url: WebhookUrl,
  token: WebhookHeaderValue.nullish().describe('Sent as a bearer token.'),
  headers: WebhookHeaders.nullish(),
  timeoutMs: z.int().min(1).max(120_000).optional(),
  retries: z.int().min(0).max(50).optional(),
  retryDelayMs: z.int().min(0).max(3_600_000).optional(),
});

const TaskMetadata = z.record(z.string(), z.unknown());

/** Unknown fields are ignored, as the senders of this protocol expect. */
const AgentHookRequest = z
  .object({
    request_id: Id.optional(),
    event_id: Id.optional().describe('Another name for request_id.'),
    session_key: Id,
    prompt: PromptText,
    agent: Name.default('default'),
    group: Name.optional().describe('Makes the task the group’s. The caller must be a member.'),
    payload: z.unknown().optional(),
    metadata: TaskMetadata.refine((metadata) => JSON.stringify(metadata).length <= 65_536, {
      error: 'Metadata may be 65,536 characters of JSON at most',
      params: { too_large: true },
    }).nullish(),
    callback: Callback.nullish(),
    approvals: ApprovalPolicy.default('wait'),
    deadline: Deadline.default('1h'),
  })
  .refine(({ request_id, event_id }) => request_id ?? event_id, {
    path: ['request_id'],
    error: 'Give the request an id, by which a repeat is recognised',
  });
export type AgentHookRequest = z.infer<typeof AgentHookRequest>;

export const AgentTask = z.object({
  task_id: z.string(),
  request_id: z.string(),
  session_key: z.string(),
  status: z.enum(['queued', 'running', 'succeeded', 'failed']),
  accepted_at: Timestamp,
  started_at: Timestamp.nullable(),
  finished_at: Timestamp.nullable(),
  session_id: z.string().nullable(),
  run_id: z.string().nullable(),
  result: z.object({ text: z.string(), metadata: TaskMetadata }).optional(),
  error: Launch.shape.error.unwrap().optional(),
  metadata: TaskMetadata.optional(),
});
export type AgentTask = z.infer<typeof AgentTask>;

export const createAgentTask = route({
  service: 'scheduler',
  name: 'createAgentTask',
  method: 'POST',
  path: '/hooks/agent',
  summary: 'Have an agent work on an event, and call back with the result',
  roles: allow.users,
  body: AgentHookRequest,
  bodyBytes: hookPayloadBytes,
  response: AgentTask.extend({ ok: z.boolean(), accepted: z.boolean(), duplicate: z.boolean() }),
  status: 202,
});

export const getAgentTask = route({
  service: 'scheduler',
  name: 'getAgentTask',
  method: 'GET',
  path: '/hooks/agent/tasks/{request_id}',
  summary: 'Read a task with its callback’s attempts',
  roles: allow.users,
  params: z.object({ request_id: Id }),
  query: z.object({ group: Name.optional() }),
  response: AgentTask.extend({ ok: z.boolean(), callback: Delivery.nullable() }),
});

export const HookSpec = z
  .strictObject({
    description: z.string().max(2000).optional(),
    source: z.enum(['json', 'alertmanager', 'github']).default('json'),
    secret: SecretText.min(1).optional().describe('GitHub’s signing secret; for the others, a bearer token.'),
    path: z.string().optional().describe('Where the sender posts. Tenon sets it.'),
    if: LiquidCondition.optional().describe('Other deliveries are acknowledged and ignored.'),
    agent: Name.optional().describe('The agent `default` unless given.'),
    prompt: LiquidTemplate.optional(),
    include_payload: z.boolean().default(true).describe('Adds the whole payload after the prompt.'),
    workflow: Name.optional().describe('Runs this workflow instead of an agent.'),
    session_key: LiquidTemplate.optional().describe('Deliveries with one key share a session, in turn.'),
    delivery_id: LiquidTemplate.optional().describe('What tells a repeat, for the source json.'),
    user: UserId.optional(),
    group: Name.optional(),
    workspace: Name.optional(),
    deliver: DeliverTarget.optional(),
    deadline: Deadline.default('1h'),
    approvals: ApprovalPolicy.default('wait'),
    enabled: z.boolean().default(true),
  })
  .refine(({ source, secret }) => source !== 'github' || secret, {
    path: ['secret'],
    error: 'A GitHub hook needs the secret that its deliveries are signed with',
  })
  .refine(({ source, delivery_id }) => source === 'json' || !delivery_id, {
    path: ['delivery_id'],
    error: 'Only the source json takes one',
  })
  .refine(({ workflow, prompt, agent }) => (workflow ? !prompt && !agent : prompt), {
    path: ['prompt'],
    error: 'Give a prompt for an agent, or a workflow',
  });
export type HookSpec = z.infer<typeof HookSpec>;

export const hooks = documentApi({
  kind: 'hooks',
  noun: 'hook',
  service: 'scheduler',
  schema: HookSpec,
  secretFields: ['secret', 'deliver.headers.*'],
  readers: allow.admins,
});

const named = { service: 'scheduler', roles: allow.admins, params: ByName } as const;

export const rotateHookPath = route({
  ...named,
  name: 'rotateHookPath',
  method: 'POST',
  path: '/v1/hooks/{name}/rotate',
  summary: 'Give a hook a new path; the old one stops working',
  response: hooks.get.response,
});

export const listHookTasks = route({
  ...named,
  name: 'listHookTasks',
  method: 'GET',
  path: '/v1/hooks/{name}/tasks',
  summary: 'List what a hook has started, newest first',
  query: PageQuery,
  response: pageSchema(Launch),
});

export const HookReceipt = z.object({
  accepted: z.boolean().describe('False if the hook ignores this delivery.'),
  duplicate: z.boolean(),
  merged: z.boolean().describe('It joined a task that was waiting.'),
  task_id: z.string().nullable(),
  run_id: z.string().nullable().describe('Known once the task has started.'),
});
export type HookReceipt = z.infer<typeof HookReceipt>;

export const receiveDelivery = route({
  service: 'gateway',
  name: 'receiveDelivery',
  method: 'POST',
  path: '/in/{id}',
  summary: 'Where a named hook receives',
  roles: 'anyone',
  params: ById,
  bodyBytes: hookPayloadBytes,
  accepts: ['application/json', 'application/x-www-form-urlencoded'],
  response: HookReceipt,
  status: 202,
});

export interface InboundDelivery {
  path: string;
  headers: Record<string, string | undefined>;
  /** The bytes as they came, since a signature covers those. */
  base64: string;
}

export const receiveHook = procedure<InboundDelivery, HookReceipt>('scheduler', 'receiveHook');
