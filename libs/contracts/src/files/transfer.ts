import { z } from 'zod';
import type { WorkspaceRef } from '../executor.ts';
import { limits } from '../input.ts';
import { tenantProcedure } from '../procedure.ts';

/** Puts an upload in the workspace and answers with its path. Safe to send twice, and replaces nothing. */
export const placeUpload = tenantProcedure<WorkspaceRef & { name: string; base64: string }, string>(
  'tool-executor',
  'placeUpload',
  { output: z.string().max(1000) },
);

/** Answers with a workspace file's content in base64. */
export const fetchWorkspaceFile = tenantProcedure<WorkspaceRef & { path: string }, string>(
  'tool-executor',
  'fetchWorkspaceFile',
  { output: z.string().max(Math.ceil(limits.uploadBytes / 3) * 4) },
);
