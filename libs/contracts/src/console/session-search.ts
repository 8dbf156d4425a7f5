import { z } from 'zod';
import { allow } from '../caller.ts';
import { Timestamp } from '../ids.ts';
import { PageQuery, pageSchema, route } from '../route.ts';

export const SessionSummary = z
  .object({
    id: z.string(),
    agent: z.string(),
    title: z.string().nullable(),
    preview: z.string().nullable().describe('How its first message begins.'),
    updated_at: Timestamp,
  })
  .meta({ id: 'SessionSummary' });
export type SessionSummary = z.infer<typeof SessionSummary>;

export const searchSessions = route({
  service: 'session',
  name: 'searchSessions',
  method: 'GET',
  path: '/v1/session-summaries',
  summary: 'List the caller’s sessions for a person to choose from, newest first',
  roles: allow.users,
  query: PageQuery.extend({
    search: z.string().max(200).optional().describe('Text in the title or in a message, in any letter case.'),
  }),
  response: pageSchema(SessionSummary),
});
