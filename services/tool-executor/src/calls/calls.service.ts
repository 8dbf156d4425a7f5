import { Injectable } from '@nestjs/common';
import type { CallContext } from '@tenon/bus';
import { hasCode, type ToolDispatch, type ToolResult, workspaceTools } from '@tenon/contracts';
import { Checkpoints } from '../checkpoints/checkpoints.ts';
import { Commands } from '../commands/commands.ts';
import { runWorkspaceTool } from '../tools/tools.ts';
import { Quota } from '../workspaces/quota.ts';
import { Volume } from '../workspaces/volume.ts';
import type { Workspace } from '../workspaces/workspace.ts';
import { type CallKey, Journal } from './journal.ts';

const unknown: ToolResult = {
  status: 'unknown',
  output:
    'This call was interrupted after it started, so its outcome is unknown. Check its effects before repeating it.',
};

const neverStarted: ToolResult = {
  status: 'error',
  output: 'This call was interrupted before it started. It did not run, and can be made again.',
};

/** Runs each call with effects at most once, however often it is sent. */
@Injectable()
export class CallsService {
  private readonly running = new Map<string, { result: Promise<ToolResult>; cancel: AbortController }>();

  constructor(
    private readonly volume: Volume,
    private readonly journal: Journal,
    private readonly commands: Commands,
    private readonly checkpoints: Checkpoints,
    private readonly quota: Quota,
  ) {}

  run(call: ToolDispatch, { signal, emit }: CallContext<string>): Promise<ToolResult> {
    const { effect } = workspaceTools[call.name];
    const execute = (workspace: Workspace, cancelled: AbortSignal): Promise<ToolResult> =>
      runWorkspaceTool({ call, workspace, commands: this.commands, signal: cancelled, emit });
    if (effect === 'read') return this.volume.open(call).then((workspace) => execute(workspace, signal));

    // A command may still run in a full workspace, since that is how room is made.
    return this.journalled(
      call,
      { repeatable: effect === 'idempotent', needsRoom: 'path' in call.input, signal },
      execute,
    );
  }

  /** Changes a workspace, after saving its checkpoint. */
  journalled(
    call: CallKey & Pick<ToolDispatch, 'session' | 'checkpoint'>,
    { repeatable, needsRoom, signal }: { repeatable: boolean; needsRoom: boolean; signal: AbortSignal },
    execute: (workspace: Workspace, cancelled: AbortSignal) => Promise<ToolResult>,
  ): Promise<ToolResult> {
    return this.once(call, signal, async (cancelled) => {
      const workspace = await this.volume.open(call);
      if (call.checkpoint !== undefined) await this.checkpoints.save(call, call.checkpoint);
      if (!(await this.journal.begin(call))) {
        const earlier = await this.journal.resultOf(call);
        if (earlier || !repeatable) return earlier ?? unknown;
      }
      const refused = needsRoom && (await this.quota.isFull(workspace));
      const result = refused ? this.quota.refusal : await execute(workspace, cancelled);
      this.quota.noteChange(workspace);
      return this.journal.end(call, result);
    });
  }

  recover(call: CallKey, signal: AbortSignal): Promise<ToolResult> {
    return this.once(call, signal, async () => {
      if (await this.journal.begin(call)) return this.journal.end(call, neverStarted);
      return (await this.journal.resultOf(call)) ?? unknown;
    });
  }

  /** Joins the call if it is running. It outlives a caller that vanishes, so that the next one gets its true result. */
  private once(
    call: CallKey,
    signal: AbortSignal,
    work: (cancelled: AbortSignal) => Promise<ToolResult>,
  ): Promise<ToolResult> {
    const key = `${call.tenant}/${call.call_id}`;
    const cancel = this.running.get(key)?.cancel ?? new AbortController();
    const result =
      this.running.get(key)?.result ?? work(cancel.signal).finally(() => this.running.delete(key));
    this.running.set(key, { result, cancel });
    signal.addEventListener(
      'abort',
      () => hasCode(signal.reason, 'cancelled') && cancel.abort(signal.reason),
    );
    return result;
  }
}
