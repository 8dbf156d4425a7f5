import { z } from 'zod';
import { ToolResult } from './messages.ts';
import { tenantProcedure } from './procedure.ts';
import type { WorkspaceToolName } from './tools.ts';

export interface WorkspaceRef {
  tenant: string;
  workspace: string;
}

export interface ToolDispatch extends WorkspaceRef {
  call_id: string;
  name: WorkspaceToolName;
  input: Record<string, unknown>;
}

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
