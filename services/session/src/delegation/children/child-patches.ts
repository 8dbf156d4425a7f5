import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  applyPatch,
  delegationTools,
  executorRestartMs,
  type FileChange,
  makePatch,
  notFound,
  TenonError,
  truncate,
} from '@tenon/contracts';
import { whileUnavailable } from '@tenon/runtime';
import type { RunContext } from '../../loop/run.ts';
import { defineTool, type Tool } from '../../loop/tool.ts';
import { ownWorkspace } from '../../sessions/session-row.ts';
import { checkpointOf } from '../../workspaces/workspace-tools.ts';
import { locate, WorkspacesService } from '../../workspaces/workspaces.service.ts';
import { WorkspacesStore } from '../../workspaces/workspaces.store.ts';
import { type Child, ChildrenStore } from './children.store.ts';

const mostPathsListed = 100;

/** Takes a child's changes from its copy of the workspace, and applies them to the parent's on request. */
@Injectable()
export class ChildPatches {
  readonly tool: Tool = defineTool('apply_patch', delegationTools.apply_patch, {
    run: async ({ call_id, input: { run_id } }, run) => {
      const patch = (await this.children.patchOf(run, run_id)) ?? notFound('patch of the run', run_id);
      const checkpoint = checkpointOf(run);
      const call = { session: run.session.id, call_id, checkpoint, base64: patch.toString('base64') };
      return this.workspaces.reach(run, (ref, options) =>
        this.bus.call(applyPatch, { ...ref, ...call }, { ...options, timeoutMs: Infinity }),
      );
    },
  });

  constructor(
    private readonly children: ChildrenStore,
    private readonly workspaces: WorkspacesService,
    private readonly rows: WorkspacesStore,
    private readonly bus: Bus,
  ) {}

  /** Stores the patch, and describes it for the parent. A report is never lost to a patch that cannot be made. */
  async collect(run: RunContext, child: Child, previewLines: number): Promise<string | undefined> {
    const { scope, signal } = run;
    const name = ownWorkspace(child.session_id);
    const row = await this.rows.find({ tenant: scope.tenant, owner: run.session.owner, name });
    if (!row) return undefined;
    const { ref, at } = locate(scope.tenant, row);
    const made = await whileUnavailable({ forMs: executorRestartMs, signal }, () =>
      this.bus.call(makePatch, ref, { ...at, signal, timeoutMs: Infinity }),
    ).catch((error: unknown) => {
      if (signal.aborted || !(error instanceof TenonError)) throw error;
      return error;
    });
    if (made instanceof TenonError) return `Any changes that it made to files are lost. ${made.message}`;
    if (made.changes.length === 0) return undefined;

    const patch = Buffer.from(made.base64, 'base64');
    await this.children.keepPatch(scope, child.run_id, patch);
    // Redacted before it is cut, or a part of a secret could be left.
    const preview = run.config.redact(patch.toString()).split('\n', previewLines);
    return [
      `Its changes are not in your workspace until you call apply_patch with run_id ${child.run_id}. ${made.stat}:`,
      ...made.changes.slice(0, mostPathsListed).map(describe),
      ...(previewLines > 0 ? ['The patch begins:', ...preview.map((line) => truncate(line, 300))] : []),
    ].join('\n');
  }
}

function describe({ status, path, from }: FileChange): string {
  return `- ${status} ${from === undefined ? '' : `${JSON.stringify(from)} to `}${JSON.stringify(path)}`;
}
