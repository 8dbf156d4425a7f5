import { z } from 'zod';
import type { WorkspaceRef } from '../executor.ts';
import { tenantProcedure } from '../procedure.ts';

const path = z
  .string()
  .max(4096)
  .refine(
    (text) => text.split('/').every((name) => !['', '.', '..'].includes(name) && !name.includes('\0')),
    'Expected a path within the workspace',
  );

/** A workspace is a list of these, each folder before what it holds. A large file takes several. */
export const WorkspaceEntry = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('folder'), path }),
  z.object({ kind: z.literal('file'), path, mode: z.int(), offset: z.int().min(0), base64: z.base64() }),
  z.object({ kind: z.literal('link'), path, target: z.string().min(1).max(4096) }),
  z.object({ kind: z.literal('unreadable'), path }),
]);
export type WorkspaceEntry = z.infer<typeof WorkspaceEntry>;

const WorkspaceCursor = z.object({ path, offset: z.int().min(0) });
export type WorkspaceCursor = z.infer<typeof WorkspaceCursor>;

const WorkspacePage = z.object({ entries: z.array(WorkspaceEntry), next: WorkspaceCursor.optional() });
export type WorkspacePage = z.infer<typeof WorkspacePage>;

export const readWorkspace = tenantProcedure<WorkspaceRef & { from?: WorkspaceCursor }, WorkspacePage>(
  'tool-executor',
  'readWorkspace',
  { output: WorkspacePage },
);

export const fillWorkspace = tenantProcedure<WorkspaceRef & { entries: WorkspaceEntry[] }, null>(
  'tool-executor',
  'fillWorkspace',
  { output: z.null() },
);
