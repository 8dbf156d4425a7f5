import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Bus, type CallOptions } from '@tenon/bus';
import {
  attachResources,
  branchWorkspace,
  copyWorkspace,
  executorRestartMs,
  type FileContents,
  leaveWorkspace,
  resourcesPath,
  findExecutor,
  type Plane,
  removeWorkspace,
  TenonError,
  type WorkspaceRef,
} from '@tenon/contracts';
import { randomToken, repeat, whileUnavailable } from '@tenon/runtime';
import type { RunContext } from '../loop/run.ts';
import { ownWorkspace, type SessionRow } from '../sessions/session-row.ts';
import { type WorkspaceName, type WorkspaceRow, WorkspacesStore } from './workspaces.store.ts';

export interface OpenWorkspace {
  ref: WorkspaceRef;
  /** The call options that reach its executor. */
  at: { plane: Plane; address: string };
}

export interface Attachment {
  /** A relative path, such as skills/pdf. */
  name: string;
  digest: string;
  load(): Promise<FileContents>;
}

/** Knows which executor holds which workspace. */
@Injectable()
export class WorkspacesService implements OnModuleInit, OnModuleDestroy {
  /** A run's row of its session lives as long as the run, so a run looks its workspace up once. */
  private readonly opened = new WeakMap<SessionRow, OpenWorkspace>();
  private stopRemoving?: () => Promise<void>;

  constructor(
    private readonly store: WorkspacesStore,
    private readonly bus: Bus,
  ) {}

  onModuleInit(): void {
    this.stopRemoving = repeat('removing workspaces', 5000, () => this.removeDiscarded());
  }

  async onModuleDestroy(): Promise<void> {
    await this.stopRemoving?.();
  }

  /**
   * A workspace is made at its first use, on any executor of the tenant's plane, and stays there.
   * A child's is a copy of its parent's, so one that touches no file costs none.
   */
  private async open(session: SessionRow, plane: Plane): Promise<OpenWorkspace> {
    const known = this.opened.get(session);
    if (known) return known;
    const name = nameOf(session);
    const parent = await this.store.parentOf(session);
    const source = parent && (await this.open(parent, plane));
    // Only a guess, which saves a round trip: a proposal loses to a workspace that is there.
    const isNew = !session.workspace && !session.forked_from && session.run_count === 1;
    const row =
      (isNew ? null : await this.store.find(name)) ??
      (await this.create(
        name,
        plane,
        source?.at.address ?? (await this.bus.call(findExecutor, null, { plane })),
      ));
    if (row.plane !== plane) {
      throw new TenonError(
        'conflict',
        'This workspace was made before the tenant’s tools moved. Use a new session or workspace.',
      );
    }
    if (source)
      await this.bus.call(
        branchWorkspace,
        { ...source.ref, to: row.id },
        { ...source.at, timeoutMs: Infinity },
      );
    const workspace = locate(name.tenant, row);
    this.opened.set(session, workspace);
    return workspace;
  }

  /** Calls the executor of a run's workspace, and waits for it if it is restarting. */
  reach<T>(
    { session, config, signal }: RunContext,
    send: (ref: WorkspaceRef, options: CallOptions) => Promise<T>,
  ): Promise<T> {
    return whileUnavailable({ forMs: executorRestartMs, signal }, async () => {
      const { ref, at } = await this.open(session, config.plane);
      return send(ref, { ...at, signal });
    });
  }

  /** Makes read-only files readable by the session's commands and file tools, and returns their folder's path. */
  async attach(run: RunContext, attachment: Attachment): Promise<string> {
    const { name, digest } = attachment;
    const send = (files?: FileContents): Promise<boolean> =>
      this.reach(run, (ref, options) =>
        this.bus.call(attachResources, { ...ref, name, digest, files }, options),
      );
    if (!(await send())) await send(await attachment.load());
    return `${resourcesPath}/${name}`;
  }

  async copy(from: SessionRow, to: SessionRow): Promise<void> {
    const source = await this.store.find(nameOf(from));
    if (!source) return;
    const target = await this.create(nameOf(to), source.plane, source.executor);
    const { ref, at } = locate(from.tenant_id, source);
    await this.bus.call(copyWorkspace, { ...ref, to: target.id }, { ...at, timeoutMs: Infinity });
  }

  private create(name: WorkspaceName, plane: Plane, executor: string): Promise<WorkspaceRow> {
    return this.store.create(name, { id: randomToken().slice(0, 32), plane, executor });
  }

  /** One whose executor is away stays on the list for the next pass. */
  private async removeDiscarded(): Promise<void> {
    const [discarded, ended] = await Promise.all([this.store.discarded(), this.store.ended()]);
    const removals = discarded.map(async (row) => {
      const { ref, at } = locate(row.tenant_id, row);
      await this.bus.call(removeWorkspace, ref, at);
      await this.store.forget(row.tenant_id, row.id);
    });
    const departures = ended.map(async (row) => {
      const { ref, at } = locate(row.tenant_id, row);
      await this.bus.call(leaveWorkspace, { ...ref, session: row.session_id }, at);
      await this.store.forgetEnded(row.tenant_id, row.session_id);
    });
    await Promise.allSettled([...removals, ...departures]);
  }
}

function nameOf({ tenant_id, owner, workspace, id }: SessionRow): WorkspaceName {
  return { tenant: tenant_id, owner, name: workspace ?? ownWorkspace(id) };
}

export function locate(tenant: string, { id, plane, executor }: WorkspaceRow): OpenWorkspace {
  return { ref: { tenant, workspace: id }, at: { plane, address: executor } };
}
