import { z } from 'zod';
import { allow, TenantRole } from './caller.ts';
import { Name, Timestamp } from './ids.ts';
import { PageQuery, pageSchema, route } from './route.ts';
import { UserLimits } from './routing/limits.ts';

export const UserId = z
  .string()
  .regex(/^[^\p{Cc}]{1,200}$/u, 'Use 1 to 200 characters, none a control character');

export const UserSpec = z.strictObject({
  groups: z.array(Name).max(200).default([]),
  identities: z
    .array(
      z
        .string()
        .regex(/^.+:.+$/, 'Expected <issuer or channel>:<subject>')
        .max(500),
    )
    .max(50)
    .default([]),
  status: z.enum(['active', 'suspended']).default('active'),
  limits: UserLimits.default({}),
});
export type UserSpec = z.infer<typeof UserSpec>;

const UserStamp = z.object({ id: UserId, created_at: Timestamp });

export const User = UserSpec.extend(UserStamp.shape).meta({ id: 'User' });
export type User = z.infer<typeof User>;

const admin = { service: 'gateway', roles: allow.admins } as const;
const one = { ...admin, path: '/v1/users/{id}', params: z.object({ id: UserId }) } as const;

export const putUser = route({
  ...one,
  name: 'putUser',
  method: 'PUT',
  summary: 'Create or replace a user',
  body: UserSpec.extend(UserStamp.partial().shape),
  response: User,
  status: 'upsert',
});

export const getUser = route({
  ...one,
  name: 'getUser',
  method: 'GET',
  summary: 'Read a user',
  response: User,
});

export const deleteUser = route({
  ...one,
  name: 'deleteUser',
  method: 'DELETE',
  summary: 'Erase a user, with their keys and all that they own',
});

export const listUsers = route({
  ...admin,
  name: 'listUsers',
  method: 'GET',
  path: '/v1/users',
  summary: 'List the users',
  query: PageQuery.extend({ group: Name.optional() }),
  response: pageSchema(User),
});

export const whoAmI = route({
  service: 'gateway',
  name: 'whoAmI',
  method: 'GET',
  path: '/v1/me',
  summary: 'Say who the credential stands for',
  roles: allow.tenant,
  response: z.object({
    tenant: z.string(),
    role: TenantRole,
    user: UserId.nullable(),
    groups: z.array(z.string()),
  }),
});
