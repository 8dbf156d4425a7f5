import { z } from 'zod';
import { allow, type Caller } from '../caller.ts';
import { ByName, Name, Timestamp } from '../ids.ts';
import { limits } from '../input.ts';
import { procedure } from '../procedure.ts';
import { PageQuery, pageSchema, route } from '../route.ts';
import { DeliverTarget } from './deliveries.ts';
import { ApprovalPolicy, Deadline, Launch } from './launches.ts';
import { durationUpTo, TimeZone } from './time.ts';
import { WorkflowInput } from './workflows.ts';

export const ScheduleTiming = z.strictObject({
  cron: z.string().trim().min(1).max(500).optional().describe('Five fields, or six with seconds first.'),
  every: durationUpTo('3660d').optional(),
  at: Timestamp.optional(),
  timezone: TimeZone.optional().describe('For cron. The tenant’s unless given.'),
});
export type ScheduleTiming = z.infer<typeof ScheduleTiming>;

function oneTiming(timing: ScheduleTiming, context: z.RefinementCtx): void {
  const [first, second] = (['cron', 'every', 'at'] as const).filter((field) => timing[field] !== undefined);
  if (first && !second) return;
  context.addIssue({ code: 'custom', path: [second ?? 'cron'], message: 'Give one of cron, every and at' });
}

export const PromptText = z
  .string()
  .regex(/\S/, 'The message is empty')
  .refine((text) => new TextEncoder().encode(text).length <= limits.messageBytes, {
    error: 'A message may hold 1 MiB of text at most',
    params: { too_large: true },
  });

const Fields = ScheduleTiming.extend({
  description: z.string().max(2000).optional(),
  agent: Name.optional().describe('The agent `default` unless given.'),
  workflow: Name.optional().describe('Runs this workflow instead of an agent.'),
  input: z
    .union([PromptText, WorkflowInput])
    .optional()
    .describe('Text for an agent, an object for a workflow.'),
  session: z.enum(['fresh', 'continue']).default('fresh'),
  workspace: Name.optional(),
  deliver: DeliverTarget.optional(),
  overlap: z.enum(['skip', 'queue']).default('skip'),
  missed: z.enum(['skip', 'run_once']).default('run_once'),
  grace: Deadline.default('1h').describe('How late `run_once` may still run.'),
  deadline: Deadline.default('1h'),
  approvals: ApprovalPolicy.default('wait'),
  max_failures: z.int().min(0).max(1000).default(5).describe('Failures in a row that pause it. 0: never.'),
  enabled: z.boolean().default(true),
});
export type ScheduleSpec = z.infer<typeof Fields>;

function fitsItsTarget({ agent, workflow, input }: ScheduleSpec, context: z.RefinementCtx): void {
  const refuse = (field: string, message: string): void =>
    context.addIssue({ code: 'custom', path: [field], message });
  if (workflow && agent) refuse('workflow', 'Give an agent or a workflow, not both');
  if (workflow && typeof input === 'string') refuse('input', 'A workflow’s input is an object');
  if (!workflow && typeof input !== 'string') refuse('input', 'Expected the text to send to the agent');
}

export const ScheduleSpec = Fields.superRefine(oneTiming).superRefine(fitsItsTarget);

export const ScheduleState = z.object({
  name: z.string(),
  revision: z.int(),
  scope: z.enum(['user', 'group', 'team']),
  group: z.string().nullable(),
  runs_as: z.string().nullable().describe('The user who last changed it, or null for the tenant itself.'),
  built_in: z.boolean(),
  next_runs: z.array(Timestamp),
  overdue: z.boolean().describe('Its time has passed, and no scheduler has taken it up.'),
  failures: z.int(),
  paused_reason: z.string().nullable(),
  updated_at: Timestamp,
});

export const Schedule = Fields.extend(ScheduleState.shape).meta({ id: 'Schedule' });
export type Schedule = z.infer<typeof Schedule>;

export const Occurrence = Launch.extend({ planned_at: Timestamp, manual: z.boolean() }).meta({
  id: 'Occurrence',
});
export type Occurrence = z.infer<typeof Occurrence>;

export const ScheduleScope = z.object({
  scope: z.enum(['user', 'group', 'team']).optional(),
  group: Name.optional(),
});
export type ScheduleScope = z.infer<typeof ScheduleScope>;

const schedules = { service: 'scheduler', roles: allow.users, query: ScheduleScope } as const;
const one = { ...schedules, path: '/v1/schedules/{name}', params: ByName } as const;

export const putSchedule = route({
  ...one,
  name: 'putSchedule',
  method: 'PUT',
  summary: 'Create or replace a schedule',
  // The state is accepted and ignored, so that what GET answered can be sent back.
  body: Fields.extend(ScheduleState.partial().shape).superRefine(oneTiming).superRefine(fitsItsTarget),
  response: Schedule,
  status: 'upsert',
  headers: ['If-Match'],
});

export const getSchedule = route({
  ...one,
  name: 'getSchedule',
  method: 'GET',
  summary: 'Read a schedule',
  response: Schedule,
});

export const deleteSchedule = route({
  ...one,
  name: 'deleteSchedule',
  method: 'DELETE',
  summary: 'Delete a schedule with its history',
  headers: ['If-Match'],
});

export const listSchedules = route({
  ...schedules,
  name: 'listSchedules',
  method: 'GET',
  path: '/v1/schedules',
  summary: 'List the schedules of a scope',
  query: PageQuery.extend(ScheduleScope.shape),
  response: pageSchema(Schedule),
});

export const pauseSchedule = route({
  ...one,
  name: 'pauseSchedule',
  method: 'POST',
  path: '/v1/schedules/{name}/pause',
  summary: 'Stop a schedule from firing',
  response: Schedule,
});

export const resumeSchedule = route({
  ...one,
  name: 'resumeSchedule',
  method: 'POST',
  path: '/v1/schedules/{name}/resume',
  summary: 'Let a schedule fire again, from its next time on',
  response: Schedule,
});

export const runSchedule = route({
  ...one,
  name: 'runSchedule',
  method: 'POST',
  path: '/v1/schedules/{name}/run',
  summary: 'Run a schedule now, even a paused one',
  response: Occurrence,
  status: 202,
  headers: ['Idempotency-Key'],
});

export const listOccurrences = route({
  ...one,
  name: 'listOccurrences',
  method: 'GET',
  path: '/v1/schedules/{name}/occurrences',
  summary: 'List a schedule’s occurrences, skipped and missed ones too, newest first',
  query: PageQuery.extend({ ...ScheduleScope.shape, status: Launch.shape.status.optional() }),
  response: pageSchema(Occurrence),
});

export const previewSchedule = route({
  service: 'scheduler',
  name: 'previewSchedule',
  method: 'POST',
  path: '/v1/schedule-previews',
  summary: 'See when a schedule would fire',
  roles: allow.users,
  body: ScheduleTiming.extend({
    after: Timestamp.optional(),
    count: z.int().min(1).max(500).default(3),
  }).superRefine(oneTiming),
  response: z.object({ times: z.array(Timestamp), description: z.string().optional() }),
});

export interface ScheduleEdit {
  caller: Caller;
  params: { name: string };
  query: ScheduleScope;
  /** The agent that asks. It schedules only itself, so that it cannot borrow another's permissions. */
  agent: string;
  action: 'create' | 'update';
  changes: ScheduleTiming & Partial<Pick<ScheduleSpec, 'input' | 'session' | 'enabled' | 'deliver'>>;
}

export const editSchedule = procedure<ScheduleEdit, Schedule>('scheduler', 'editSchedule');
