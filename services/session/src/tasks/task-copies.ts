import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  type CachedSetup,
  executorRestartMs,
  findExecutor,
  type InputOf,
  notFound,
  type OutputOf,
  type Owner,
  prepareProject,
  type Procedure,
  type ProjectCopies,
  type ProjectOrigin,
  projects,
  type ProjectSpec,
  sourceNameOf,
  type TaskOrder,
  TenonError,
} from '@tenon/contracts';
import { randomToken, whileUnavailable } from '@tenon/runtime';
import { DocumentsStore } from '@tenon/tenancy';
import { FilesStore } from '../files/files.store.ts';
import type { RunContext } from '../loop/run.ts';
import { withSecrets } from '../workspaces/workspace-tools.ts';
import { type WorkspaceRow, WorkspacesStore } from '../workspaces/workspaces.store.ts';
import { gitGrants } from './git-grants.ts';

/** A task as one of its runs has it. */
export interface OpenTask {
  order: TaskOrder;
  /** With its secrets filled in. */
  project: ProjectSpec;
  copies: ProjectCopies;
  executor: string;
}

/** Keeps a task's two copies on one executor: the source as it was set up, and the worker's branch of that. */
@Injectable()
export class TaskCopies {
  constructor(
    private readonly workspaces: WorkspacesStore,
    private readonly documents: DocumentsStore,
    private readonly files: FilesStore,
    private readonly bus: Bus,
  ) {}

  async original(tenant: string, owner: Owner, name: string): Promise<WorkspaceRow> {
    return (await this.workspaces.find({ tenant, owner, name })) ?? notFound('workspace', name);
  }

  /** The names hold a colon, so no session that a user makes can have them. */
  async open(run: RunContext, order: TaskOrder): Promise<OpenTask> {
    const { config, session } = run;
    const name = session.workspace ?? '';
    const own =
      (await this.workspaces.find({ tenant: config.id, owner: session.owner, name })) ??
      (await this.place(run, name, await this.chooseExecutor(run, order)));
    const base = await this.place(run, `${name}:base`, own.executor);
    const project = await this.documents.get(projects, config.id, order.project, order.revision);
    return {
      order,
      project: config.reveal(projects, project),
      copies: { tenant: config.id, workspace: own.id, base: base.id },
      executor: own.executor,
    };
  }

  async prepare(run: RunContext, task: OpenTask): Promise<void> {
    if (await this.call(run, task, prepareProject, task.copies)) return;
    const [origin, setup] = await Promise.all([this.originOf(run, task), this.setupOf(run, task)]);
    await this.call(run, task, prepareProject, { ...task.copies, origin, setup });
  }

  /** For calls that are safe to repeat, as all on a task's copies are. */
  call<P extends Procedure>(
    { signal, config }: RunContext,
    { executor }: OpenTask,
    procedure: P,
    input: InputOf<P>,
  ): Promise<OutputOf<P>> {
    const options = { plane: config.plane, address: executor, signal, timeoutMs: Infinity };
    return whileUnavailable({ forMs: executorRestartMs, signal }, () =>
      this.bus.call(procedure, input, options),
    );
  }

  private async chooseExecutor({ config, session }: RunContext, { source }: TaskOrder): Promise<string> {
    if (!('workspace' in source)) return this.bus.call(findExecutor, null, { plane: config.plane });
    const { plane, executor } = await this.original(config.id, session.owner, source.workspace);
    if (plane === config.plane) return executor;
    throw new TenonError('tool_failed', 'The workspace was made before the tenant’s tools moved.');
  }

  private place({ config, session }: RunContext, name: string, executor: string): Promise<WorkspaceRow> {
    const proposed = { id: randomToken().slice(0, 32), plane: config.plane, executor };
    return this.workspaces.create({ tenant: config.id, owner: session.owner, name }, proposed);
  }

  private async originOf(run: RunContext, { order: { source }, project }: OpenTask): Promise<ProjectOrigin> {
    if ('git' in source) return { ...source, grants: gitGrants(source.git, project, run.config.tenant) };
    if ('workspace' in source)
      return { workspace: (await this.original(run.config.id, run.session.owner, source.workspace)).id };
    return { archive: (await this.files.read(run.scope, source.file_id)).bytes.toString('base64') };
  }

  /** The cache lies with a workspace of the task's owner, so nobody else has it, and it is erased with them. */
  private async setupOf(run: RunContext, task: OpenTask): Promise<CachedSetup | undefined> {
    if (!task.project.setup) return undefined;
    const { hosts, env, files, ...setup } = task.project.setup;
    return {
      ...setup,
      grants: withSecrets({ hosts, env, files }, run.config),
      cache: (await this.place(run, `setups:${task.executor}`, task.executor)).id,
      source_name: sourceNameOf(task.order.source),
    };
  }
}
