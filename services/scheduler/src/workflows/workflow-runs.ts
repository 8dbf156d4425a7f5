import { Injectable } from '@nestjs/common';
import {
  type Caller,
  describeOwner,
  durationMs,
  type InputOf,
  type listWorkflowRuns,
  newId,
  notFound,
  ownerOf,
  type Page,
  scopeOf,
  TenonError,
  type WorkflowRun,
  workflows,
  type WorkflowSpec,
  type WorkflowStart,
} from '@tenon/contracts';
import { sha256 } from '@tenon/runtime';
import { ConfigsStore, type TenantConfig } from '@tenon/tenancy';
import { Agenda } from '../agenda/agenda.ts';
import { type LaunchRow, newLaunch, toLaunch } from '../launches/launch.ts';
import { LaunchesStore } from '../launches/launches.store.ts';
import { checkDeliver, sealDeliver } from '../launches/targets.ts';

type Summary = Omit<WorkflowRun, 'input' | 'steps'>;
type Input = Record<string, unknown>;

/** Stops a workflow that starts itself. */
const deepest = 3;

/** Fills in defaults, and refuses input that lacks what is required. */
export function withDefaults({ inputs }: WorkflowSpec, input: Input): Input {
  const filled = Object.entries(inputs).map(([name, declared]): [string, unknown] => {
    const value = Object.hasOwn(input, name) ? input[name] : declared.default;
    if (value === undefined)
      throw new TenonError('invalid_request', `input.${name}: the workflow requires this.`);
    return [name, value];
  });
  return { ...input, ...Object.fromEntries(filled) };
}

export function completeInput(config: TenantConfig, name: string, input: Input): Input {
  return withDefaults(config.all(workflows).get(name) ?? notFound('workflow', name), input);
}

/** A workflow run is a launch. So is an occurrence or a hook's task, and one of those can be both. */
@Injectable()
export class WorkflowRuns {
  constructor(
    private readonly launches: LaunchesStore,
    private readonly configs: ConfigsStore,
    private readonly agenda: Agenda,
  ) {}

  async start({
    caller,
    params: { name },
    body,
    idempotencyKey,
    depth = 0,
  }: WorkflowStart): Promise<WorkflowRun> {
    const { tenant, user, key } = caller;
    const config = await this.configs.latest(tenant);
    const workflow = config.all(workflows).get(name) ?? notFound('workflow', name);
    if (depth >= deepest)
      throw new TenonError('forbidden', `Workflows may start each other ${deepest} deep at most.`);
    const owner = ownerOf(caller, body.group);
    checkDeliver(config, owner, body.deliver);
    const requestHash = sha256(JSON.stringify([name, body]));
    const row = await this.launches.add<Input>(
      tenant,
      newLaunch({
        kind: 'workflow_run',
        owner,
        source: `workflows ${ownerOf(caller)}`,
        key: idempotencyKey ?? newId('key'),
        plan: {
          actor: { user, key },
          work: { type: 'workflow', name, input: withDefaults(workflow, body.input) },
          options: { unattended: body.approvals === 'deny' },
          deadline_ms: durationMs(workflow.deadline),
          depth,
          deliver: sealDeliver(config, owner, body.deliver),
          facts: {},
          kept: requestHash,
        },
      }),
    );
    if (row.plan.kept !== requestHash)
      throw new TenonError('conflict', 'Idempotency-Key: this key was used with another request.');
    this.agenda.wake({ tenant, kind: 'launches' });
    return this.get(caller, row.id);
  }

  async get(caller: Caller, id: string): Promise<WorkflowRun> {
    const rows = await this.launches.find(scopeOf(caller), { OR: [{ id }, { parent_id: id }] });
    const run = rows.find((row) => row.id === id && row.workflow) ?? notFound('workflow run', id);
    const steps = rows
      .filter((row) => row !== run)
      .map((row) => {
        const { workflow_run_id: _none, ...step } = toLaunch(row);
        return { name: row.key, ...step };
      });
    const { work } = run.plan;
    return { ...toSummary(run), input: work.type === 'workflow' ? work.input : {}, steps };
  }

  list(caller: Caller, query: InputOf<typeof listWorkflowRuns>['query']): Promise<Page<Summary>> {
    const scope = scopeOf(caller);
    const where = {
      owner: { in: [...scope.owners] },
      workflow: query.workflow ?? { not: null },
      status: query.status,
    };
    return this.launches.list(scope, where, query, toSummary);
  }

  /** The run ends a moment later, when its steps have stopped. */
  async cancel(caller: Caller, id: string): Promise<WorkflowRun> {
    const run = await this.get(caller, id);
    await this.launches.requestCancel(scopeOf(caller), { id });
    this.agenda.wake({ tenant: caller.tenant, kind: 'launches' });
    return run;
  }
}

function toSummary(row: LaunchRow): Summary {
  const { session_id: _session, run_id: _run, workflow_run_id: _id, ...launch } = toLaunch(row);
  return {
    ...launch,
    workflow: row.workflow ?? '',
    revision: row.workflow_revision,
    group: describeOwner(row.owner).group,
  };
}
