import { z } from 'zod';
import { ToolResult } from './messages.ts';
import { tenantProcedure } from './procedure.ts';
import type { RevealedGrants } from './sandbox/grants.ts';
import type { WorkspaceToolName } from './tools.ts';

export interface WorkspaceRef {
  tenant: string;
  workspace: string;
}

export interface ToolDispatch extends WorkspaceRef {
  session: string;
  call_id: string;
  name: WorkspaceToolName;
  input: Record<string, unknown>;
  /** The number of the run's first event, for a call that may change files. They are saved once for each. */
  checkpoint?: number;
  grants?: RevealedGrants;
}

/** How long a call waits for a workspace's executor to come back. */
export const executorRestartMs = 120_000;

/** Any one executor of the plane answers with its stable id, which then addresses it. */
export const findExecutor = tenantProcedure<null, string>('tool-executor', 'findExecutor', {
  output: z.string().regex(/^\w{1,64}$/),
});

/** Safe to send twice: a call with effects is journalled by id, and a duplicate gets that record. */
export const runTool = tenantProcedure<ToolDispatch, ToolResult, string>('tool-executor', 'runTool', {
  output: ToolResult,
  chunk: z.string(),
});

/** Asks what became of a call. An id never seen is closed for good, so that a late dispatch is refused. */
export const recoverTool = tenantProcedure<WorkspaceRef & { call_id: string }, ToolResult>(
  'tool-executor',
  'recoverTool',
  { output: ToolResult },
);

export const copyWorkspace = tenantProcedure<WorkspaceRef & { to: string }, null>(
  'tool-executor',
  'copyWorkspace',
  {
    output: z.null(),
  },
);

export const removeWorkspace = tenantProcedure<WorkspaceRef, null>('tool-executor', 'removeWorkspace', {
  output: z.null(),
});

/** A session that shared this workspace is gone: its background commands and checkpoints go too. */
export const leaveWorkspace = tenantProcedure<WorkspaceRef & { session: string }, null>(
  'tool-executor',
  'leaveWorkspace',
  { output: z.null() },
);
