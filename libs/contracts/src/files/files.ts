import { z } from 'zod';
import { allow, type Caller } from '../caller.ts';
import { ById, Id, Name, Timestamp } from '../ids.ts';
import { procedure } from '../procedure.ts';
import { PageQuery, pageSchema, route } from '../route.ts';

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

const files = { roles: allow.users, path: '/v1/files' } as const;
const one = { ...files, path: '/v1/files/{id}', params: ById } as const;

export const uploadFile = route({
  ...files,
  service: 'gateway',
  name: 'uploadFile',
  roles: allow.endUsers,
  method: 'POST',
  summary: 'Upload a file: the body itself, or the one file of a form',
  query: z.object({
    name: z.string().max(1000).optional(),
    group: Name.optional().describe('Makes the file the group’s. The caller must be a member.'),
  }),
  accepts: ['application/octet-stream', 'multipart/form-data'],
  response: StoredFile,
  status: 201,
});

export const listFiles = route({
  ...files,
  service: 'session',
  name: 'listFiles',
  method: 'GET',
  summary: 'List the caller’s files, newest first',
  query: PageQuery.extend({ session_id: Id.optional() }),
  response: pageSchema(StoredFile),
});

export const downloadFile = route({
  ...one,
  service: 'gateway',
  name: 'downloadFile',
  roles: allow.endUsers,
  method: 'GET',
  summary: 'Download a file',
  produces: ['application/octet-stream'],
});

export const describeFile = route({
  ...one,
  service: 'session',
  name: 'describeFile',
  roles: allow.endUsers,
  method: 'GET',
  path: '/v1/files/{id}/metadata',
  summary: 'Read a file’s name, type and size',
  response: StoredFile,
});

export const deleteFile = route({
  ...one,
  service: 'session',
  name: 'deleteFile',
  method: 'DELETE',
  summary: 'Delete a file; copies in workspaces and conversations stay',
});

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
