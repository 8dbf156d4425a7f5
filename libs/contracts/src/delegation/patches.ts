import { z } from 'zod';
import type { ToolDispatch, WorkspaceRef } from '../executor.ts';
import { ToolResult } from '../messages.ts';
import { tenantProcedure } from '../procedure.ts';

export const patchLimitBytes: number = 20 * 2 ** 20;

export const FileChange = z.object({
  status: z.enum(['added', 'modified', 'deleted', 'renamed']),
  path: z.string(),
  from: z.string().optional().describe('The old path of a renamed file.'),
});
export type FileChange = z.infer<typeof FileChange>;

export const Patch = z.object({
  /** Bytes, since a text file need not be UTF-8. Empty if nothing changed. */
  base64: z.string().max(Math.ceil(patchLimitBytes / 3) * 4),
  changes: z.array(FileChange),
  /** Such as "2 files changed, 3 insertions(+)". */
  stat: z.string().max(200),
});
export type Patch = z.infer<typeof Patch>;

/** Copies a workspace within its executor, and notes the copy's files as its baseline. Once done, a repeat does nothing. */
export const branchWorkspace = tenantProcedure<WorkspaceRef & { to: string }, null>(
  'tool-executor',
  'branchWorkspace',
  { output: z.null() },
);

/** What has changed in a copy since its baseline, as `git apply` takes it. Ignored files are left out. */
export const makePatch = tenantProcedure<WorkspaceRef, Patch>('tool-executor', 'makePatch', {
  output: Patch,
});

/** Applies all of a patch or none. Journalled by `call_id` like a tool's call, so it is safe to send twice. */
export const applyPatch = tenantProcedure<
  Pick<ToolDispatch, 'tenant' | 'workspace' | 'session' | 'call_id' | 'checkpoint'> & { base64: string },
  ToolResult
>('tool-executor', 'applyPatch', { output: ToolResult });
