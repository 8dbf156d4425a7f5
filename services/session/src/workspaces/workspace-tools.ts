import { Injectable } from '@nestjs/common';
import { Bus, type CallOptions } from '@tenon/bus';
import {
  agents,
  hasCode,
  recoverTool,
  Redactor,
  type RevealedGrants,
  runTool,
  type SandboxGrants,
  type ToolResult,
  type ToolSpec,
  type WorkspaceRef,
  type WorkspaceToolName,
  workspaceTools,
} from '@tenon/contracts';
import type { TenantConfig } from '@tenon/tenancy';
import type { Feature, Setup } from '../loop/feature.ts';
import type { RunContext } from '../loop/run.ts';
import { defineTool, type Tool, type ToolCall } from '../loop/tool.ts';
import { WorkspacesService } from './workspaces.service.ts';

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
    const tool = defineTool(name, spec, {
      run: (call, run) => this.run(name, call, run),
      recover: ({ call_id }, run) =>
        this.dispatch(run, (workspace, options) =>
          this.bus.call(recoverTool, { ...workspace, call_id }, options),
        ),
    });
    return { ...tool, harmless: name === 'stop_background' };
  }

  private async run(
    name: WorkspaceToolName,
    { call_id, input }: ToolCall,
    run: RunContext,
  ): Promise<ToolResult> {
    const call = {
      session: run.session.id,
      call_id,
      name,
      input,
      checkpoint: changesFiles(name) ? checkpointOf(run) : undefined,
      grants: name === 'exec' ? grantsOf(run) : undefined,
    };
    const redactor = new Redactor(run.config.redacted);
    const show = (text: string): void => {
      if (text !== '') run.emit({ type: 'tool.output', data: { call_id, text } });
    };
    const onChunk = (text: string): void => show(redactor.push(text));
    const result = await this.dispatch(run, (workspace, options) =>
      this.bus.call(runTool, { ...workspace, ...call }, { ...options, onChunk }),
    );
    show(redactor.end());
    return result;
  }

  /** Sending again is safe: the executor's journal answers for a call that it has already seen. */
  private async dispatch(run: RunContext, send: Send): Promise<ToolResult> {
    try {
      return await this.workspaces.reach(run, (ref, options) =>
        send(ref, { ...options, graceMs: 5000, timeoutMs: Infinity }),
      );
    } catch (error) {
      if (run.signal.aborted || !hasCode(error, 'unavailable')) throw error;
      return { status: 'unknown', output: `${error.message} Whether this call ran is unknown.` };
    }
  }
}

/** A child's or a worker's copy goes when its task ends, so there is nothing to rewind. */
export function checkpointOf({ id, history, options }: RunContext): number | undefined {
  return options.parent || options.task ? undefined : history.find((event) => event.run_id === id)?.seq;
}

function changesFiles(name: WorkspaceToolName): boolean {
  return workspaceTools[name].effect !== 'read' && name !== 'stop_background';
}

function grantsOf({ agent, config }: RunContext): RevealedGrants {
  return withSecrets(config.reveal(agents, agent).sandbox, config);
}

/** The tenant plane gets only the secrets that a command is granted. */
export function withSecrets(sandbox: SandboxGrants, config: TenantConfig): RevealedGrants {
  const granted = [...Object.values(sandbox.env), ...Object.values(sandbox.files)];
  return {
    ...sandbox,
    egress_allow: config.tenant.egress_allow,
    secrets: config.redacted.filter(([, value]) => granted.some((text) => text.includes(value))),
  };
}
