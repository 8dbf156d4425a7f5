import { z } from 'zod';
import { allow } from '../caller.ts';
import { Name, Timestamp } from '../ids.ts';
import { route } from '../route.ts';
import { UserId } from '../users.ts';
import { backendContext } from './run-context.ts';

export const UserTokenSpec = z.strictObject({
  user: UserId,
  agents: z.array(Name).min(1).max(32),
  ttl_seconds: z.int().min(1).max(86_400).default(900),
  context: backendContext(4096).optional(),
});
export type UserTokenSpec = z.infer<typeof UserTokenSpec>;

export const createUserToken = route({
  service: 'gateway',
  name: 'createUserToken',
  method: 'POST',
  path: '/v1/tokens',
  summary: 'Mint a short-lived token for a browser: one user, the named agents, nothing else',
  roles: allow.backends,
  body: UserTokenSpec,
  response: z.object({ token: z.string(), expires_at: Timestamp }),
  status: 201,
});

/** An agent's `user_tokens`. */
export const UserTokenOptions = z.strictObject({
  hide: z
    .array(z.enum(['tools', 'reasoning']))
    .max(2)
    .default([])
    .describe('The events that a user token does not get.'),
});
export type UserTokenOptions = z.infer<typeof UserTokenOptions>;
