import { z } from 'zod';
import { allow } from '../caller.ts';
import { StoredEvent } from '../events.ts';
import type { WorkspaceRef } from '../executor.ts';
import { ById } from '../ids.ts';
import { tenantProcedure } from '../procedure.ts';
import { route } from '../route.ts';

export const RewindRequest = z
  .strictObject({
    run_id: z
      .string()
      .max(200)
      .optional()
      .describe('Go back to just before this run. By default, the last one.'),
    to_seq: z
      .int32()
      .min(0)
      .optional()
      .describe('Go back to just after this event, or to before its run if that went on.'),
    undo: z.boolean().optional().describe('Go back to just before the last rewind.'),
    restore: z.enum(['both', 'files', 'conversation']).default('both'),
  })
  .refine(
    ({ run_id, to_seq, undo }) =>
      [run_id !== undefined, to_seq !== undefined, undo].filter(Boolean).length <= 1,
    'Give only one of run_id, to_seq and undo',
  );
export type RewindRequest = z.infer<typeof RewindRequest>;

export const rewindSession = route({
  service: 'session',
  name: 'rewindSession',
  method: 'POST',
  path: '/v1/sessions/{id}/rewind',
  summary: 'Put a session’s files and conversation back to an earlier point, or undo that',
  roles: allow.users,
  params: ById,
  body: RewindRequest,
  response: StoredEvent,
});

/**
 * Puts the files back as they were after the session's event `to_seq`, and answers how many changed.
 * What they are now becomes the checkpoint of event `seq`, so that this can be undone.
 */
export const restoreWorkspace = tenantProcedure<
  WorkspaceRef & { session: string; to_seq: number; seq: number },
  number
>('tool-executor', 'restoreWorkspace', { output: z.int() });
