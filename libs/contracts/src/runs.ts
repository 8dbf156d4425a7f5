import { z } from 'zod';
import { allow, type Caller } from './caller.ts';
import type { Lineage } from './delegation/children.ts';
import { FrameRequest } from './delegation/frame.ts';
import { Failure } from './errors.ts';
import { type BackendContext, backendContext } from './identity/run-context.ts';
import { ById, Timestamp } from './ids.ts';
import { OutputSchema } from './lifecycle/output-schema.ts';
import { RunInput } from './messages.ts';
import { Usage } from './models.ts';
import { type Job, procedure, type Topic } from './procedure.ts';
import { PageQuery, pageSchema, route } from './route.ts';
import type { TaskOrder } from './tasks/worker.ts';

export const WaitReason = z.object({ type: z.string(), id: z.string() });
export type WaitReason = z.infer<typeof WaitReason>;

export const Run = z
  .object({
    id: z.string(),
    session_id: z.string(),
    kind: z.enum(['agent', 'tool', 'compaction']),
    status: z.enum(['queued', 'running', 'waiting', 'completed', 'failed', 'cancelled']),
    waiting_for: z.array(WaitReason),
    output: z.string().nullable().describe('The final text.'),
    output_json: z.unknown().describe('The final text as JSON, if the run has an output_schema.'),
    error: Failure.nullable(),
    usage: Usage,
    agent_revision: z.int().nullable(),
    created_at: Timestamp,
    started_at: Timestamp.nullable(),
    ended_at: Timestamp.nullable(),
  })
  .meta({ id: 'Run' });
export type Run = z.infer<typeof Run>;

export function hasEnded({ status }: Pick<Run, 'status'>): boolean {
  return status === 'completed' || status === 'failed' || status === 'cancelled';
}

export const WhenBusy = z.enum(['queue', 'steer', 'interrupt', 'reject']);
export type WhenBusy = z.infer<typeof WhenBusy>;

export const AgentWork = z.strictObject({
  input: RunInput,
  output_schema: OutputSchema.optional(),
  context: backendContext(65_536).optional(),
  when_busy: WhenBusy.default('queue'),
  ...FrameRequest.shape,
});
export type AgentWork = z.infer<typeof AgentWork>;

export const ToolWork = z.strictObject({
  tool: z.string().min(1).max(300),
  input: z.record(z.string(), z.unknown()).default({}),
});
export type ToolWork = z.infer<typeof ToolWork>;

export const CompactionWork = z.strictObject({
  instructions: z.string().max(2000).optional().describe('What the summary should attend to.'),
  when_busy: WhenBusy.extract(['queue', 'reject']).default('reject'),
});
export type CompactionWork = z.infer<typeof CompactionWork>;

const delivery = {
  wait: z.boolean().default(false).describe('Answer 200 once the run has ended or needs the caller.'),
  stream: z.boolean().default(false).describe('Answer with the run’s events as SSE.'),
};

const starting = {
  service: 'gateway',
  method: 'POST',
  roles: allow.users,
  params: ById,
  response: Run,
  produces: ['text/event-stream'],
  status: 202,
  headers: ['Idempotency-Key'],
} as const;

export const createRun = route({
  ...starting,
  name: 'createRun',
  roles: allow.endUsers,
  path: '/v1/sessions/{id}/runs',
  summary: 'Send a message to the agent',
  body: AgentWork.extend(delivery),
});

export const createToolRun = route({
  ...starting,
  name: 'createToolRun',
  path: '/v1/sessions/{id}/tool-runs',
  summary: 'Call one of the agent’s tools, with no model',
  body: ToolWork.extend(delivery),
});

export const compactSession = route({
  ...starting,
  name: 'compactSession',
  path: '/v1/sessions/{id}/compact',
  summary: 'Replace the conversation that the model is sent with a summary',
  body: CompactionWork.extend({ ...delivery, wait: delivery.wait.default(true) }),
});

const runs = { service: 'session', roles: allow.endUsers, params: ById } as const;

export const listRuns = route({
  ...runs,
  name: 'listRuns',
  method: 'GET',
  path: '/v1/sessions/{id}/runs',
  summary: 'List a session’s runs, newest first',
  query: PageQuery,
  response: pageSchema(Run),
});

export const getRun = route({
  ...runs,
  name: 'getRun',
  method: 'GET',
  path: '/v1/runs/{id}',
  summary: 'Read a run, or wait for it',
  query: z.object({
    wait: z.coerce
      .number()
      .min(0)
      .max(3600)
      .default(0)
      .describe('Seconds to wait for it to end or need the caller.'),
  }),
  response: Run,
});

export const cancelRun = route({
  ...runs,
  name: 'cancelRun',
  method: 'POST',
  path: '/v1/runs/{id}/cancel',
  summary: 'Stop a run, with its model call and tools',
  response: Run,
});

/** What a service may say about a run that it starts. Stored with the run, for the loop's features to read. */
export interface RunOptions {
  context?: BackendContext;
  /** Nobody is there to ask, so a call that needs an approval is denied. */
  unattended?: boolean;
  output_schema?: OutputSchema;
  /** Stores an MCP server's own result beside the one for a model. */
  keep_raw?: boolean;
  approval?: { require_admin?: boolean; ttl_seconds?: number };
  /** The scheduler's row that is woken when the run parks or ends, and how many workflows lie above it. */
  launch?: { id: string; depth: number };
  /** Set for a run that `delegate` started. */
  parent?: Lineage;
  frame?: FrameRequest;
  /** Set for the runs of a coding task. */
  task?: TaskOrder;
}

export interface RunRequest {
  caller: Caller;
  session_id: string;
  work: AgentWork | ToolWork | CompactionWork;
  options?: RunOptions;
  idempotencyKey?: string;
}

export interface AcceptedRun {
  run: Run;
  /** The run's events all come after this number. */
  after: number;
  /** False when the run was there already: a repeated key, or a steered run. */
  created: boolean;
}

export const acceptRun = procedure<RunRequest, AcceptedRun>('session', 'acceptRun');

/** Some queued run may be able to start. */
export const claimRuns: Job<null> = { queue: 'claim-runs' };

/** Tells the worker that holds a session's run to repeat its answer so far, or to cancel that run. An imported copy has its original's ids. */
export type WorkerSignal = { tenant: string; session_id: string } & (
  | { type: 'resend' }
  | { type: 'cancel'; run_id: string }
);
export const workerSignals: Topic<WorkerSignal> = { subject: 'workers' };
