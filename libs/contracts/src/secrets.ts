import { z } from 'zod';
import { allow } from './caller.ts';
import { Timestamp } from './ids.ts';
import { PageQuery, pageSchema, route } from './route.ts';

const SecretName = z.string().regex(/^[A-Za-z0-9][\w.-]{0,255}$/, 'Use letters, digits, ".", "_" or "-"');

export const SecretText = z
  .string()
  .max(65_536)
  .describe('A literal, or text with ${secret:NAME} in it. A literal reads back as a reference.');

export const Secret = z.object({ name: SecretName, updated_at: Timestamp }).meta({ id: 'Secret' });
export type Secret = z.infer<typeof Secret>;

const admin = { service: 'gateway', roles: allow.admins } as const;
const one = { ...admin, path: '/v1/secrets/{name}', params: z.object({ name: SecretName }) } as const;

export const putSecret = route({
  ...one,
  name: 'putSecret',
  method: 'PUT',
  summary: 'Store a secret, which no route reads back',
  body: z.strictObject({ value: z.string().min(1).max(65_536) }),
  response: Secret,
  status: 'upsert',
});

export const getSecret = route({
  ...one,
  name: 'getSecret',
  method: 'GET',
  summary: 'See when a secret last changed',
  response: Secret,
});

export const deleteSecret = route({
  ...one,
  name: 'deleteSecret',
  method: 'DELETE',
  summary: 'Delete a secret',
});

export const listSecrets = route({
  ...admin,
  name: 'listSecrets',
  method: 'GET',
  path: '/v1/secrets',
  summary: 'List the names of the secrets',
  query: PageQuery,
  response: pageSchema(Secret),
});
