import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  describeOwner,
  getWorkflowRun,
  notFound,
  schedulingTools,
  startWorkflow,
  validate,
  WorkflowInput,
  type WorkflowRun,
  workflows,
} from '@tenon/contracts';
import type { Feature, Setup } from '../loop/feature.ts';
import type { RunContext } from '../loop/run.ts';
import { defineTool, type Tool } from '../loop/tool.ts';
import { jsonResult } from './schedule-tools.ts';

/** Lets an agent start the tenant's workflows, if it has any. */
@Injectable()
export class WorkflowTools implements Feature {
  private readonly start: Tool = defineTool('workflow_start', schedulingTools.workflow_start, {
    run: async ({ call_id, input: { name, input } }, run) => {
      const started = await this.bus.call(startWorkflow, {
        caller: run.caller,
        params: { name },
        body: {
          input: validate(WorkflowInput, input, 'input'),
          group: describeOwner(run.session.owner).group ?? undefined,
          approvals: run.options.unattended ? 'deny' : 'wait',
        },
        idempotencyKey: call_id,
        depth: run.options.launch?.depth,
      });
      return jsonResult(brief(started));
    },
  });

  private readonly status: Tool = defineTool('workflow_status', schedulingTools.workflow_status, {
    run: async ({ input: params }, run) => {
      const found = await this.bus.call(getWorkflowRun, {
        caller: run.caller,
        params,
        query: undefined,
        body: undefined,
      });
      // A group's session must not show what the member who asks has run in private.
      const { group } = describeOwner(run.session.owner);
      return jsonResult(brief(group && found.group !== group ? notFound('workflow run', params.id) : found));
    },
  });

  constructor(private readonly bus: Bus) {}

  beforeRun({ config }: RunContext, setup: Setup): void {
    const all = [...config.all(workflows).values()];
    if (all.length === 0) return;
    const lines = all.map(
      ({ name, inputs, description = '' }) => `- ${name}(${Object.keys(inputs).join(', ')}) ${description}`,
    );
    const description = [this.start.definition.description, ...lines].join('\n');
    setup.tools.push({ ...this.start, definition: { ...this.start.definition, description } }, this.status);
  }
}

function brief({ id, status, output, error, steps }: WorkflowRun): object {
  return {
    id,
    status,
    output,
    error,
    steps: Object.fromEntries(steps.map((step) => [step.name, step.status])),
  };
}
