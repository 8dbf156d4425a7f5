import { z } from 'zod';
import type { Caller } from '../caller.ts';
import { Timestamp } from '../ids.ts';
import { procedure } from '../procedure.ts';

const described = { name: z.string(), media_type: z.string(), size: z.int().describe('In bytes.') };

export const StoredFile = z
  .object({
    id: z.string(),
    ...described,
    sha256: z.string(),
    user: z.string().nullable(),
    group: z.string().nullable(),
    session_id: z.string().nullable().describe('The session whose agent sent it. Null for an upload.'),
    created_at: Timestamp,
  })
  .meta({ id: 'File' });
export type StoredFile = z.infer<typeof StoredFile>;

/** How an event names a file. */
export const FileRef = z.object({ file_id: z.string(), ...described });
export type FileRef = z.infer<typeof FileRef>;

export interface NewFile {
  caller: Caller;
  group?: string;
  name?: string;
  media_type?: string;
  base64: string;
}

export const storeFile = procedure<NewFile, StoredFile>('session', 'storeFile');

/** Refuses with `not_found` unless the caller may see the file. */
export const readFile = procedure<{ caller: Caller; id: string }, { file: StoredFile; base64: string }>(
  'session',
  'readFile',
);
