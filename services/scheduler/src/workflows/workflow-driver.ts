import { Injectable } from '@nestjs/common';
import {
  type Document,
  notFound,
  PromptText,
  TenonError,
  validate,
  workflows,
  type WorkflowSpec,
  type WorkflowStep,
  withoutFence,
} from '@tenon/contracts';
import { DocumentsStore, type TenantConfig } from '@tenon/tenancy';
import {
  type ClaimedLaunch,
  type Ending,
  type LaunchDraft,
  type LaunchRow,
  newLaunch,
  type Progress,
  type Work,
} from '../launches/launch.ts';
import { LaunchesStore, scopeOfLaunch } from '../launches/launches.store.ts';
import { withData } from '../templates/marking.ts';
import { evaluate, holds, render } from '../templates/templates.ts';
import { needsOf } from './step-graph.ts';
import { isCommand, mapStrings } from './step-input.ts';
import { withDefaults } from './workflow-runs.ts';

type WorkflowWork = Extract<Work, { type: 'workflow' }>;

/**
 * Carries a workflow run on from its steps' rows, and keeps nothing else. A step's row is unique and holds its
 * rendered input, so after a crash no step is started twice or with other input.
 */
@Injectable()
export class WorkflowDriver {
  constructor(
    private readonly launches: LaunchesStore,
    private readonly documents: DocumentsStore,
  ) {}

  async advance(
    run: ClaimedLaunch,
    work: WorkflowWork,
    config: TenantConfig,
    stop: boolean,
  ): Promise<Ending | Progress> {
    const rows = await this.launches.find(scopeOfLaunch(run), { parent_id: run.id });
    if (stop) {
      if (rows.every(({ ended_at }) => ended_at)) return { status: 'cancelled' };
      await this.launches.requestCancel(scopeOfLaunch(run), { parent_id: run.id });
      return { status: 'running' };
    }
    const workflow = await this.definition(run, work.name, config);
    const input = withDefaults(workflow, work.input);
    const reached = new Map(rows.map((row) => [row.key, row]));

    while (!failureOf(workflow, reached)) {
      const step = workflow.steps.find(
        ({ name }, index) =>
          !reached.has(name) && needsOf(workflow.steps, index).every((need) => reached.get(need)?.ended_at),
      );
      if (!step) break;
      const draft = await draftStep(run, workflow, step, variablesOf(input, reached));
      reached.set(step.name, await this.launches.add(run.tenant_id, newLaunch(draft)));
    }

    // After a failure, steps that are under way finish: stopping one halfway could do more harm.
    const open = [...reached.values()].filter(({ ended_at }) => !ended_at);
    if (open.length > 0)
      return { status: open.every(({ status }) => status === 'waiting') ? 'waiting' : 'running' };
    const error = failureOf(workflow, reached);
    if (error) return { status: 'failed', error };
    const completed = workflow.steps
      .map(({ name }) => reached.get(name))
      .filter((row) => row?.status === 'completed');
    const output = workflow.output
      ? await render('text', workflow.output, variablesOf(input, reached), 'output')
      : completed.at(-1)?.output;
    return { status: 'completed', output: output ?? null };
  }

  /** A run keeps the revision that it began with, also once the workflow is deleted. */
  private async definition(
    run: LaunchRow,
    name: string,
    config: TenantConfig,
  ): Promise<Document<WorkflowSpec>> {
    const latest = config.all(workflows).get(name);
    const revision =
      run.workflow_revision ??
      (await this.launches.pinWorkflow(run, latest?.revision ?? notFound('workflow', name)));
    return revision === latest?.revision ? latest : this.documents.get(workflows, config.id, name, revision);
  }
}

function failureOf({ steps }: WorkflowSpec, reached: Map<string, LaunchRow>): Ending['error'] {
  for (const { name, continue_on_error } of steps) {
    const { status, error } = reached.get(name) ?? {};
    // A step that its condition skipped has no error. One that could not start has.
    if (continue_on_error || !(error || status === 'cancelled')) continue;
    return {
      code: error?.code ?? 'cancelled',
      message: `Step ${name}: ${error?.message ?? 'It was cancelled.'}`,
    };
  }
  return null;
}

function variablesOf(input: object, reached: Map<string, LaunchRow>): object {
  const steps = [...reached].map(([name, { status, output, error }]) => [
    name,
    { status, output, error: error?.message, json: parsedOrNull(output) },
  ]);
  return { input, steps: Object.fromEntries(steps) as object };
}

function parsedOrNull(output: string | null): unknown {
  try {
    return JSON.parse(withoutFence(output ?? ''));
  } catch {
    return null;
  }
}

async function draftStep(
  run: LaunchRow,
  workflow: WorkflowSpec,
  step: WorkflowStep,
  variables: object,
): Promise<LaunchDraft> {
  const { actor, deadline_ms, workspace = run.id, depth = 0, options } = run.plan;
  const draft = (work: Work): LaunchDraft => ({
    kind: 'step',
    owner: run.owner,
    source: run.id,
    key: step.name,
    parent_id: run.id,
    plan: {
      actor,
      work,
      title: `Workflow ${run.workflow}, step ${step.name}`,
      workspace,
      // An approval step is there to be asked, whatever the policy for tool calls.
      options: step.approval
        ? { approval: { require_admin: step.require_admin, ttl_seconds: deadline_ms / 1000 } }
        : options,
      deadline_ms,
      depth: depth + 1,
      facts: { workflow: run.workflow, workflow_run_id: run.id, step: step.name },
    },
  });
  try {
    if (!(await holds(step.if, variables, 'if'))) return { ...draft({ type: 'nothing' }), status: 'skipped' };
    return draft(await workOf(step, step.agent ?? workflow.agent, variables));
  } catch (error) {
    if (!(error instanceof TenonError)) throw error;
    return {
      ...draft({ type: 'nothing' }),
      status: 'failed',
      error: { code: error.code, message: error.message },
    };
  }
}

async function workOf(step: WorkflowStep, agent: string, variables: object): Promise<Work> {
  if (step.prompt) {
    const prompt = withData(await render('prompt', step.prompt, variables, 'prompt'));
    return { type: 'agent', agent, input: validate(PromptText, prompt, 'prompt') };
  }
  if (step.approval) {
    const question = await render('text', step.approval, variables, 'approval');
    return { type: 'tool', agent, tool: 'request_approval', input: { question } };
  }
  // Each template has a time limit of its own, but an input can hold any number of them.
  const deadline = Date.now() + 3000;
  const input = await mapStrings(step.input ?? {}, `${step.name}.input`, (template, field) => {
    if (Date.now() > deadline)
      throw new TenonError('invalid_request', `${field}: the input takes too long to render.`);
    return isCommand(field)
      ? render('command', template, variables, field)
      : evaluate(template, variables, field);
  });
  return { type: 'tool', agent, tool: step.tool ?? '', input: input as Record<string, unknown> };
}
