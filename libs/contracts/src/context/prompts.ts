import { z } from 'zod';
import { allow } from '../caller.ts';
import { pageSchema, route } from '../route.ts';
import { GuidanceScope, GuidanceStamp } from './guidance.ts';
import { PromptFileName } from './prompt-file.ts';

export const longestPromptFile = 32_000;

export const PromptFile = GuidanceStamp.extend({ name: PromptFileName, content: z.string() }).meta({
  id: 'PromptFile',
});
export type PromptFile = z.infer<typeof PromptFile>;

const prompts = { service: 'memory', roles: allow.users, query: GuidanceScope } as const;
const one = { ...prompts, path: '/v1/prompts/{file}', params: z.object({ file: PromptFileName }) } as const;

export const putPromptFile = route({
  ...one,
  name: 'putPromptFile',
  method: 'PUT',
  summary: 'Create or replace a prompt file of a scope',
  accepts: ['text/markdown'],
  // The rest is accepted and ignored, so that what GET answered can be sent back.
  body: z.strictObject({ ...PromptFile.partial().shape, content: z.string() }),
  response: PromptFile,
  status: 'upsert',
  headers: ['If-Match'],
});

export const getPromptFile = route({
  ...one,
  name: 'getPromptFile',
  method: 'GET',
  summary: 'Read a prompt file of a scope',
  response: PromptFile,
});

export const listPromptFiles = route({
  ...prompts,
  name: 'listPromptFiles',
  method: 'GET',
  path: '/v1/prompts',
  summary: 'List the prompt files of a scope',
  response: pageSchema(PromptFile),
});

export const deletePromptFile = route({
  ...one,
  name: 'deletePromptFile',
  method: 'DELETE',
  summary: 'Delete a prompt file of a scope',
  headers: ['If-Match'],
});
