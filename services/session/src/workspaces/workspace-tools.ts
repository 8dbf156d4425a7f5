import { Injectable } from '@nestjs/common';
import { Bus, type CallOptions } from '@tenon/bus';
import {
  hasCode,
  recoverTool,
  runTool,
  type ToolResult,
  type ToolSpec,
  type WorkspaceRef,
  type WorkspaceToolName,
  workspaceTools,
} from '@tenon/contracts';
import { whileUnavailable } from '@tenon/runtime';
import type { Feature, Setup } from '../loop/feature.ts';
import type { RunContext } from '../loop/run.ts';
import { defineTool, type Tool } from '../loop/tool.ts';
import { WorkspacesService } from './workspaces.service.ts';

/** How long a call waits for its executor to come back. */
const executorRestartMs = 120_000;

type Send = (workspace: WorkspaceRef, options: CallOptions) => Promise<ToolResult>;

/** Offers the tools that run in the session's workspace, on the executor that holds it. */
@Injectable()
export class WorkspaceTools implements Feature {
  private readonly tools: Tool[] = Object.entries(workspaceTools).map(([name, spec]) =>
    this.toTool(name as WorkspaceToolName, spec),
  );

  constructor(
    private readonly workspaces: WorkspacesService,
    private readonly bus: Bus,
  ) {}

  beforeRun(_run: RunContext, setup: Setup): void {
    setup.tools.push(...this.tools);
  }

  private toTool(name: WorkspaceToolName, spec: ToolSpec<Record<string, unknown>>): Tool {
    return defineTool(name, spec, {
      run: ({ call_id, input }, run) =>
        this.dispatch(run, (workspace, options) =>
          this.bus.call(
            runTool,
            { ...workspace, call_id, name, input },
            {
              ...options,
              onChunk: (text) =>
                run.emit({ type: 'tool.output', data: { call_id, text: run.config.redact(text) } }),
            },
          ),
        ),
      recover: ({ call_id }, run) =>
        this.dispatch(run, (workspace, options) =>
          this.bus.call(recoverTool, { ...workspace, call_id }, options),
        ),
    });
  }

  /** Sending again is safe: the executor's journal answers for a call that it has already seen. */
  private async dispatch(run: RunContext, send: Send): Promise<ToolResult> {
    const { signal } = run;
    try {
      return await whileUnavailable({ forMs: executorRestartMs, signal }, async () => {
        const { ref, at } = await this.workspaces.open(run.session, run.config.plane);
        return send(ref, { ...at, signal, graceMs: 5000, timeoutMs: Infinity });
      });
    } catch (error) {
      if (signal.aborted || !hasCode(error, 'unavailable')) throw error;
      return { status: 'unknown', output: `${error.message} Whether this call ran is unknown.` };
    }
  }
}
