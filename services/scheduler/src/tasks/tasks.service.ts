import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  agents,
  type Caller,
  defaultChecksOf,
  findTaskSource,
  measureWorker,
  type NewTask,
  notFound,
  noUsage,
  ownerOf,
  type Page,
  type PageQuery,
  projects,
  type ProjectSpec,
  scopeOf,
  sourceNameOf,
  type Task,
  taskEndings,
  type TaskSummary,
  TenonError,
} from '@tenon/contracts';
import { pause, sha256 } from '@tenon/runtime';
import { ConfigsStore } from '@tenon/tenancy';
import { Agenda } from '../agenda/agenda.ts';
import { type LaunchRow, newLaunch } from '../launches/launch.ts';
import { LaunchesStore } from '../launches/launches.store.ts';
import { type TaskRows, toSummary, toTask, workerSessionOf } from './task-view.ts';

const source = 'coding tasks';

/** A coding task is a launch, and is private to whoever submitted it. */
@Injectable()
export class TasksService {
  constructor(
    private readonly launches: LaunchesStore,
    private readonly configs: ConfigsStore,
    private readonly agenda: Agenda,
    private readonly bus: Bus,
  ) {}

  /** A repeat is looked for first: by now its upload may be gone, or its project changed. */
  async submit(caller: Caller, request: NewTask): Promise<Task> {
    const name = sourceNameOf(request.source);
    const key = sha256(JSON.stringify([name, request.request_id]));
    const hash = sha256(
      JSON.stringify({ ...request, source: 'file_id' in request.source || request.source }),
    );
    const [earlier] = await this.launches.find(scopeOf(caller), { source, key, owner: ownerOf(caller) });
    const row = earlier ?? (await this.add(caller, request, key, hash));
    if (row.plan.kept !== hash)
      throw new TenonError('conflict', `request_id: the task ${row.id} has this id, and other arguments.`);
    return this.get(caller, row.id);
  }

  async get(caller: Caller, id: string): Promise<Task> {
    const rows = await this.rows(caller, id);
    const session_id = workerSessionOf(rows.steps);
    const unstarted = { iterations: 0, usage: noUsage };
    return toTask(rows, session_id ? await this.bus.call(measureWorker, { caller, session_id }) : unstarted);
  }

  /** It listens before it reads, so no ending falls between the two. */
  async wait(caller: Caller, id: string, seconds: number, signal: AbortSignal): Promise<Task> {
    const ended = new AbortController();
    const unsubscribe = this.bus.subscribe(
      taskEndings,
      (task) => task.tenant === caller.tenant && task.id === id && ended.abort(),
    );
    try {
      const task = await this.get(caller, id);
      if (task.ended_at || seconds === 0) return task;
      await pause(seconds * 1000, AbortSignal.any([ended.signal, signal])).catch(() => {});
      return await this.get(caller, id);
    } finally {
      unsubscribe();
    }
  }

  async list(caller: Caller, query: PageQuery): Promise<Page<TaskSummary>> {
    const where = { source, owner: ownerOf(caller) };
    const page = await this.launches.list(scopeOf(caller), where, query, (row: LaunchRow) => row);
    return { ...page, data: page.data.map(toSummary) };
  }

  async cancel(caller: Caller, id: string): Promise<Task> {
    await this.rows(caller, id);
    await this.launches.requestCancel(scopeOf(caller), { id });
    this.agenda.wake({ tenant: caller.tenant, kind: 'launches' });
    return this.get(caller, id);
  }

  async rows(caller: Caller, id: string): Promise<TaskRows> {
    const rows = await this.launches.find(scopeOf(caller), { OR: [{ id }, { parent_id: id }] });
    const row = rows.find((each) => each.id === id && each.kind === 'coding_task') ?? notFound('task', id);
    return { row, steps: rows.filter((each) => each !== row) };
  }

  private async add(caller: Caller, request: NewTask, key: string, hash: string): Promise<LaunchRow> {
    const { task, acceptance, request_id, allowed_paths } = request;
    const config = await this.configs.latest(caller.tenant);
    const project = config.all(projects).get(request.project);
    if (!project)
      throw new TenonError(
        'not_found',
        `There is no project "${request.project}" to name the task’s checks. An admin adds one with \`tenon init\` or PUT /v1/projects/${request.project}.`,
      );
    if (!config.all(agents).has(project.agent)) notFound('agent', project.agent);
    const checks = checksOf(project, request);
    await this.bus.call(findTaskSource, { caller, source: request.source });

    const { name, revision, agent: worker, max_repair_attempts } = project;
    const order = { project: name, revision, source: request.source, allowed_paths, checks };
    const row = await this.launches.add<Record<string, unknown>>(
      caller.tenant,
      newLaunch({
        kind: 'coding_task',
        owner: ownerOf(caller),
        source,
        key,
        plan: {
          actor: { user: caller.user, key: caller.key },
          work: { type: 'task', task, acceptance, request_id, order, worker, max_repair_attempts },
          deadline_ms: project.max_task_seconds * 1000,
          facts: {},
          kept: hash,
        },
      }),
    );
    this.agenda.take({ tenant: caller.tenant, kind: 'launches' });
    return row;
  }
}

function checksOf(project: ProjectSpec, { check_names, project: name }: NewTask): string[] {
  const known = Object.keys(project.checks);
  const has = `The project "${name}" has ${known.length > 0 ? `these: ${known.join(', ')}` : 'none'}.`;
  const unknown = check_names.find((each) => !known.includes(each));
  if (unknown) throw new TenonError('invalid_request', `check_names: there is no check "${unknown}". ${has}`);
  const checks = [...new Set([...defaultChecksOf(project), ...check_names])];
  if (checks.length > 0 || project.allow_drafts) return checks;
  throw new TenonError(
    'invalid_request',
    `check_names: a task needs a check, unless its project has allow_drafts. ${has}`,
  );
}
