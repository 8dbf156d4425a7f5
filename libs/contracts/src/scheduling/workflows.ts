import { z } from 'zod';
import { allow, type Caller } from '../caller.ts';
import { documentApi } from '../documents.ts';
import { ById, ByName, Name } from '../ids.ts';
import { procedure } from '../procedure.ts';
import { PageQuery, pageSchema, route } from '../route.ts';
import { DeliverTarget } from './deliveries.ts';
import { ApprovalPolicy, Deadline, Launch } from './launches.ts';

export const LiquidTemplate = z.string().min(1).max(50_000).describe('A Liquid template.');
export const LiquidCondition = z.string().min(1).max(2000).describe('A Liquid condition.');

export const WorkflowInput = z
  .record(z.string(), z.unknown())
  .refine((input) => JSON.stringify(input).length <= 524_288, {
    error: 'A workflow’s input may be 524,288 characters of JSON at most',
    params: { too_large: true },
  });

const StepName = z.string().regex(/^[A-Za-z][\w-]{0,63}$/, 'Use a letter, then letters, digits, "_" or "-"');

const WorkflowStep = z
  .strictObject({
    name: StepName,
    needs: z.array(StepName).max(100).optional().describe('The step before it, unless given.'),
    if: LiquidCondition.optional(),
    agent: Name.optional().describe('Whose tools and permissions it has. The workflow’s unless given.'),
    tool: z.string().min(1).max(300).optional(),
    input: z.record(z.string(), z.unknown()).optional().describe('The tool’s. Each string is a template.'),
    prompt: LiquidTemplate.optional(),
    approval: LiquidTemplate.optional().describe('The question that a person is asked.'),
    require_admin: z.boolean().optional(),
    continue_on_error: z.boolean().default(false),
  })
  .refine(({ tool, prompt, approval }) => [tool, prompt, approval].filter(Boolean).length === 1, {
    error: 'Give one of tool, prompt and approval',
  })
  .refine(({ tool, input }) => tool || !input, { path: ['input'], error: 'Only a tool step takes an input' });
export type WorkflowStep = z.infer<typeof WorkflowStep>;

export const WorkflowSpec = z.strictObject({
  description: z.string().max(2000).optional(),
  agent: Name.default('default'),
  inputs: z
    .record(
      StepName,
      z.strictObject({ description: z.string().max(500).optional(), default: z.unknown().optional() }),
    )
    .default({})
    .describe('An input without a default is required.'),
  steps: z.array(WorkflowStep).min(1).max(100),
  output: LiquidTemplate.optional().describe('The output of the last step that completed, unless given.'),
  deadline: Deadline.default('1d'),
});
export type WorkflowSpec = z.infer<typeof WorkflowSpec>;

export const workflows = documentApi({
  kind: 'workflows',
  noun: 'workflow',
  service: 'scheduler',
  schema: WorkflowSpec,
  readers: allow.users,
});

const WorkflowRunSummary = Launch.omit({ session_id: true, run_id: true, workflow_run_id: true }).extend({
  workflow: z.string(),
  group: z.string().nullable(),
  revision: z.int().nullable(),
});

export const WorkflowRun = WorkflowRunSummary.extend({
  input: WorkflowInput,
  steps: z
    .array(Launch.omit({ workflow_run_id: true }).extend({ name: z.string() }))
    .describe('Those that it has come to.'),
}).meta({ id: 'WorkflowRun' });
export type WorkflowRun = z.infer<typeof WorkflowRun>;

const NewWorkflowRun = z.strictObject({
  input: WorkflowInput.default({}),
  group: Name.optional().describe('Makes the run the group’s. The caller must be a member.'),
  approvals: ApprovalPolicy.default('wait'),
  deliver: DeliverTarget.optional(),
});

const runs = { service: 'scheduler', roles: allow.users, response: WorkflowRun } as const;

export const createWorkflowRun = route({
  ...runs,
  name: 'createWorkflowRun',
  method: 'POST',
  path: '/v1/workflows/{name}/runs',
  summary: 'Start a workflow',
  params: ByName,
  body: NewWorkflowRun,
  status: 202,
  headers: ['Idempotency-Key'],
});

export const listWorkflowRuns = route({
  ...runs,
  name: 'listWorkflowRuns',
  method: 'GET',
  path: '/v1/workflow-runs',
  summary: 'List the caller’s workflow runs, newest first',
  query: PageQuery.extend({ workflow: Name.optional(), status: Launch.shape.status.optional() }),
  response: pageSchema(WorkflowRunSummary),
});

export const getWorkflowRun = route({
  ...runs,
  name: 'getWorkflowRun',
  method: 'GET',
  path: '/v1/workflow-runs/{id}',
  summary: 'Read a workflow run with its steps',
  params: ById,
});

export const cancelWorkflowRun = route({
  ...runs,
  name: 'cancelWorkflowRun',
  method: 'POST',
  path: '/v1/workflow-runs/{id}/cancel',
  summary: 'Stop a workflow run with its running steps',
  params: ById,
});

export interface WorkflowStart {
  caller: Caller;
  params: { name: string };
  body: z.infer<typeof NewWorkflowRun>;
  idempotencyKey?: string;
  /** How many workflows lie above the run that asks. */
  depth?: number;
}

export const startWorkflow = procedure<WorkflowStart, WorkflowRun>('scheduler', 'startWorkflow');
