import { z } from 'zod';
import { allow } from '../caller.ts';
import { ById } from '../ids.ts';
import { Usage } from '../models.ts';
import { route } from '../route.ts';

export const getSessionContext = route({
  service: 'session',
  name: 'getSessionContext',
  method: 'GET',
  path: '/v1/sessions/{id}/context',
  summary: 'Read how much of its model’s context a session uses, and what it has cost',
  roles: allow.users,
  params: ById,
  response: z
    .object({
      model: z.string().nullable(),
      window: z.int().nullable().describe('The model’s `context`, in tokens, if it is stated.'),
      tokens: z.int().describe('What the next request starts from.'),
      share: z.number().nullable().describe('Tokens divided by window.'),
      messages: z.int(),
      compactions: z.int(),
      compacted_through: z.int().nullable().describe('The last event that the summary stands for.'),
      usage: Usage.describe('Of all the session’s runs, compactions included.'),
    })
    .meta({ id: 'SessionContext' }),
});
