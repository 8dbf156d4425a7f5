import { z } from 'zod';
import { allow } from '../caller.ts';
import { Timestamp } from '../ids.ts';
import { route } from '../route.ts';
import { TenantCode } from '../tenants.ts';
import { UserId } from '../users.ts';

export const LinkGrant = z.strictObject({
  tenant: TenantCode.describe('The link signs in as an admin of this tenant.'),
  user: UserId.optional().describe('The user whose chats and memory that admin has.'),
  platform: z.boolean().default(false).describe('It signs in as the platform admin too.'),
});
export type LinkGrant = z.infer<typeof LinkGrant>;

export const createConsoleLink = route({
  service: 'gateway',
  name: 'createConsoleLink',
  method: 'POST',
  path: '/admin/v1/console-links',
  summary: 'Make a link that signs in to the console once',
  roles: allow.platform,
  body: LinkGrant,
  response: z.object({
    path: z.string().describe('Goes after the gateway’s address.'),
    expires_at: Timestamp,
  }),
  status: 201,
});

export const redeemConsoleLink = route({
  service: 'gateway',
  name: 'redeemConsoleLink',
  method: 'POST',
  path: '/v1/sign-in/link',
  summary: 'Exchange the code of a console link for credentials',
  roles: 'anyone',
  bodyBytes: 1024,
  body: z.strictObject({ code: z.string().max(200) }),
  response: z.object({
    key: z.string(),
    key_id: z.string(),
    platform_pass: z.string().nullable().describe('Works as the platform admin key does, until it expires.'),
    expires_at: Timestamp,
  }),
});

export const revokePass = route({
  service: 'gateway',
  name: 'revokePass',
  method: 'DELETE',
  path: '/admin/v1/pass',
  summary: 'Sign out: end the console pass that this request is sent with',
  roles: allow.platform,
});
