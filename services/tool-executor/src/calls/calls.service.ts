import { Injectable } from '@nestjs/common';
import type { CallContext } from '@tenon/bus';
import { hasCode, type ToolDispatch, type ToolResult, workspaceTools } from '@tenon/contracts';
import { runWorkspaceTool } from '../tools/tools.ts';
import { Volume } from '../workspaces/volume.ts';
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
  ) {}

  run(dispatch: ToolDispatch, { signal, emit }: CallContext<string>): Promise<ToolResult> {
    const { effect } = workspaceTools[dispatch.name];
    const execute = async (cancelled: AbortSignal): Promise<ToolResult> =>
      runWorkspaceTool(dispatch, { workspace: await this.volume.open(dispatch), signal: cancelled, emit });
    if (effect === 'read') return execute(signal);

    return this.once(dispatch, signal, async (cancelled) => {
      if (!(await this.journal.begin(dispatch))) {
        const earlier = await this.journal.resultOf(dispatch);
        if (earlier || effect === 'effect') return earlier ?? unknown;
      }
      return this.journal.end(dispatch, await execute(cancelled));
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
