import { z } from 'zod';
import { allow, TenantRole } from './caller.ts';
import { ById, Timestamp } from './ids.ts';
import { PageQuery, pageSchema, route } from './route.ts';
import { Limits } from './routing/limits.ts';
import { ByTenantCode } from './tenants.ts';
import { UserId } from './users.ts';

export const KeySpec = z
  .strictObject({
    role: TenantRole,
    user: UserId.optional().describe('The one user that the key acts for. A member key needs it.'),
    name: z.string().max(200).optional(),
    expires_at: Timestamp.optional(),
    ...Limits.shape,
  })
  .refine((key) => key.role !== 'member' || key.user, {
    path: ['user'],
    error: 'A member key must name its user',
  });
export type KeySpec = z.infer<typeof KeySpec>;

export const Key = z
  .object({
    id: z.string(),
    role: TenantRole,
    user: UserId.nullable(),
    name: z.string().nullable(),
    expires_at: Timestamp.nullable(),
    created_at: Timestamp,
    ...Limits.shape,
  })
  .meta({ id: 'Key' });
export type Key = z.infer<typeof Key>;

export const NewKey = Key.extend({ key: z.string().describe('Shown once. Only its hash is stored.') });
export type NewKey = z.infer<typeof NewKey>;

const creation = {
  service: 'gateway',
  method: 'POST',
  body: KeySpec,
  response: NewKey,
  status: 201,
} as const;

export const createTenantKey = route({
  ...creation,
  name: 'createTenantKey',
  path: '/admin/v1/tenants/{code}/keys',
  summary: 'Create a key for a tenant',
  roles: allow.platform,
  params: ByTenantCode,
});

export const createKey = route({
  ...creation,
  name: 'createKey',
  path: '/v1/keys',
  summary: 'Create a key',
  roles: allow.admins,
});

export const listKeys = route({
  service: 'gateway',
  name: 'listKeys',
  method: 'GET',
  path: '/v1/keys',
  summary: 'List the keys',
  roles: allow.admins,
  query: PageQuery,
  response: pageSchema(Key),
});

export const revokeKey = route({
  service: 'gateway',
  name: 'revokeKey',
  method: 'DELETE',
  path: '/v1/keys/{id}',
  summary: 'Revoke a key',
  roles: allow.admins,
  params: ById,
});
