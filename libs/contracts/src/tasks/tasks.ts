import { z } from 'zod';
import { allow } from '../caller.ts';
import { GitSource } from '../context/skills.ts';
import { HttpUrl } from '../hosts.ts';
import { ById, Id, Name, Timestamp } from '../ids.ts';
import { Usage } from '../models.ts';
import type { Topic } from '../procedure.ts';
import { PageQuery, pageSchema, route } from '../route.ts';
import { RelativePath } from '../sandbox/grants.ts';
import { CheckResult } from './copies.ts';

const WorkspaceSource = z.strictObject({ workspace: Name.describe('One of the caller’s named workspaces.') });
const ArchiveSource = z.strictObject({
  file_id: Id.describe('An uploaded tar, tar.gz or zip of the project’s root.'),
  name: z.string().min(1).max(4096).optional().describe('The same for each upload of one project.'),
  discard: z.boolean().default(false).describe('Deletes the upload when the task ends.'),
});
const RepositorySource = z.strictObject({ git: HttpUrl, ref: GitSource.shape.ref });
const sources = { workspace: WorkspaceSource, file_id: ArchiveSource, git: RepositorySource };

export const TaskSource = z.union([WorkspaceSource, ArchiveSource, RepositorySource]);
export type TaskSource = z.infer<typeof TaskSource>;

/** A union's own error would be about whichever kind comes first, and not the one that was meant. */
const GivenSource = z.preprocess((given, context) => {
  const meant = Object.entries(sources).find(([key]) => key in Object(given))?.[1];
  const faults = meant
    ? meant.safeParse(given).error?.issues
    : [{ message: 'Give workspace, file_id or git' }];
  for (const fault of faults ?? []) context.addIssue({ ...fault, code: 'custom' });
  return given;
}, TaskSource);

const AllowedPath = z
  .string()
  .overwrite((path) => path.replace(/^(\.\/)+(?=.)/, '').replace(/(?<=[^/])\/$/, ''))
  .refine(
    (path) => path === '.' || (RelativePath.safeParse(path).success && !/[*\\]/.test(path)),
    'Expected a file or folder relative to the project’s root, such as src/api, without "..", * or \\',
  );

export const NewTask = z.strictObject({
  task: z.string().trim().min(1).max(24_000).describe('What to implement or fix.'),
  acceptance: z
    .array(z.string().trim().min(1).max(4000))
    .min(1)
    .max(30)
    .describe('What must be true afterwards.'),
  request_id: z.string().min(1).max(128).describe('Sent again with the same source, it gives the same task.'),
  source: GivenSource,
  project: Name.default('default').describe('Whose checks, set-up and limits apply.'),
  allowed_paths: z
    .array(AllowedPath)
    .max(100)
    .default([])
    .describe('The files and folders that may change. All, unless given.'),
  check_names: z.array(Name).max(20).default([]).describe('Run beside the default checks.'),
});
export type NewTask = z.infer<typeof NewTask>;

export const HandoffReason = z.enum([
  'repair_limit',
  'turn_limit',
  'context_limit',
  'task_timeout',
  'budget_limit',
  'out_of_scope',
  'no_changes',
  'worker_error',
  'worker_interrupted',
]);
export type HandoffReason = z.infer<typeof HandoffReason>;

export const TaskSummary = z.object({
  task_id: z.string(),
  request_id: z.string(),
  task: z.string(),
  project: z.string(),
  status: z.enum([
    'queued',
    'running',
    'ready_for_review',
    'needs_primary',
    'failed',
    'cancelled',
    'interrupted',
  ]),
  created_at: Timestamp,
  started_at: Timestamp.nullable(),
  ended_at: Timestamp.nullable(),
});
export type TaskSummary = z.infer<typeof TaskSummary>;

export const Task = TaskSummary.extend({
  stage: z.enum(['queued', 'implementing', 'checking', 'repairing', 'stopping', 'finished']),
  source: TaskSource,
  acceptance: z.array(z.string()),
  session_id: z.string().nullable().describe('The worker’s conversation.'),
  iterations: z.int().describe('The model’s answers so far.'),
  usage: Usage,
  repair_attempts: z.int(),
  verification: z.enum(['pending', 'configured_checks_passed', 'not_run', 'incomplete']),
  checks: z.array(
    CheckResult.omit({ output: true }).extend({
      final: z.boolean().describe('It ran on the patch as it is.'),
    }),
  ),
  summary: z.string().nullable().describe('The worker’s own account.'),
  changed_files: z.array(z.string()),
  diff_stat: z.string(),
  warnings: z.array(z.string()),
  artifacts: z
    .object({ patch: z.string().nullable(), checks: z.string(), events: z.string() })
    .describe('The path of each. There is a patch once the task has ended, if anything changed.'),
  patch_file_id: z.string().nullable(),
  error: z.string().nullable(),
  handoff: z.object({
    recommended: z.boolean(),
    reason: HandoffReason.nullable(),
    action: z.string().nullable(),
  }),
  cancellation_requested: z.boolean(),
  suggested_poll_seconds: z.int().nullable(),
}).meta({ id: 'Task' });
export type Task = z.infer<typeof Task>;

export const TaskCapabilities = z.object({
  project: z.string(),
  projects: z.array(z.string()).describe('All that the tenant has.'),
  model: z.string().nullable(),
  checks: z.array(z.string()),
  default_checks: z.array(z.string()),
  require_checks: z.boolean(),
  checks_configured: z.boolean(),
  max_turns: z.int().describe('For the first attempt, and for each repair.'),
  max_task_seconds: z.int(),
  max_repair_attempts: z.int(),
  max_output_tokens: z.int(),
  max_context_chars: z.null().describe('No limit: a long conversation is compacted.'),
  request_timeout_seconds: z.null().describe('Like the next three, left to the model’s provider entry.'),
  reasoning_effort: z.null(),
  temperature: z.null(),
  endpoint_concurrency: z.null(),
  writes_original: z.literal(false),
  isolation: z.string(),
});
export type TaskCapabilities = z.infer<typeof TaskCapabilities>;

export const ArtifactName = z.enum(['patch', 'checks', 'events']);
export const ArtifactRange = z.object({
  offset: z.coerce.number().int().min(0).default(0),
  limit: z.coerce.number().int().min(1).max(24_000).default(12_000),
});

export const ArtifactPage = z.object({
  content: z.string(),
  encoding: z.enum(['utf-8', 'base64']).describe('base64 for a patch that is not UTF-8: join, then decode.'),
  offset: z.int(),
  next_offset: z.int().nullable(),
  total_chars: z.int(),
});
export type ArtifactPage = z.infer<typeof ArtifactPage>;

export const WaitSeconds = z.coerce.number().min(0).max(25).describe('How long to wait for the task to end.');

const tasks = { service: 'scheduler', roles: allow.users } as const;
const one = { ...tasks, params: ById, response: Task } as const;

export const createTask = route({
  ...tasks,
  name: 'createTask',
  method: 'POST',
  path: '/v1/tasks',
  summary: 'Have a worker change a copy of a project, and check its patch',
  body: NewTask,
  response: Task,
  status: 202,
});

export const listTasks = route({
  ...tasks,
  name: 'listTasks',
  method: 'GET',
  path: '/v1/tasks',
  summary: 'List the caller’s coding tasks, newest first',
  query: PageQuery,
  response: pageSchema(TaskSummary),
});

export const getTaskCapabilities = route({
  ...tasks,
  name: 'getTaskCapabilities',
  method: 'GET',
  path: '/v1/task-capabilities',
  summary: 'Read the checks and limits that a project’s tasks have',
  query: z.object({ project: NewTask.shape.project }),
  response: TaskCapabilities,
});

export const getTask = route({
  ...one,
  name: 'getTask',
  method: 'GET',
  path: '/v1/tasks/{id}',
  summary: 'Read a coding task, or wait for it',
  query: z.object({ wait: WaitSeconds.default(0) }),
});

export const cancelTask = route({
  ...one,
  name: 'cancelTask',
  method: 'POST',
  path: '/v1/tasks/{id}/cancel',
  summary: 'Stop a coding task, and keep its patch so far',
});

export const readTaskArtifact = route({
  ...one,
  name: 'readTaskArtifact',
  method: 'GET',
  path: '/v1/tasks/{id}/artifact',
  summary: 'Read a page of a task’s patch, of its checks’ output or of its worker’s events',
  query: ArtifactRange.extend({ name: ArtifactName }),
  response: ArtifactPage,
});

export const taskEndings: Topic<{ tenant: string; id: string }> = { subject: 'task-endings' };
