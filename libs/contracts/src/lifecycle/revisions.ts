import { z } from 'zod';
import { agents } from '../agents.ts';
import { allow } from '../caller.ts';
import { ByName } from '../ids.ts';
import { PageQuery, pageSchema, route } from '../route.ts';

const Revision = z.int32().min(1);
const RevisionInUrl = z.coerce.number().pipe(Revision);

export const RevisionChange = z.object({
  field: z.string().describe('Such as limits.max_steps. A list is compared whole.'),
  from: z.unknown().optional().describe('Absent if the field was not set.'),
  to: z.unknown().optional(),
});
export type RevisionChange = z.infer<typeof RevisionChange>;

const reading = { service: 'session', method: 'GET', roles: allow.users, params: ByName } as const;

export const listAgentRevisions = route({
  ...reading,
  name: 'listAgentRevisions',
  path: '/v1/agents/{name}/revisions',
  summary: 'List an agent’s revisions, newest first',
  query: PageQuery.extend({ cursor: RevisionInUrl.optional() }),
  response: pageSchema(agents.get.response),
});

export const getAgentRevision = route({
  ...reading,
  name: 'getAgentRevision',
  path: '/v1/agents/{name}/revisions/{revision}',
  summary: 'Read one revision of an agent',
  params: ByName.extend({ revision: RevisionInUrl }),
  response: agents.get.response,
});

export const compareAgentRevisions = route({
  ...reading,
  name: 'compareAgentRevisions',
  path: '/v1/agents/{name}/diff',
  summary: 'Show what differs between two revisions of an agent',
  query: z.object({
    from: RevisionInUrl.optional().describe('By default, the one before `to`.'),
    to: RevisionInUrl.optional().describe('By default, the latest.'),
  }),
  response: z.object({ from: z.int(), to: z.int(), changes: z.array(RevisionChange) }),
});

export const rollBackAgent = route({
  service: 'session',
  name: 'rollBackAgent',
  method: 'POST',
  path: '/v1/agents/{name}/rollback',
  summary: 'Store an earlier revision of an agent as its newest',
  roles: allow.admins,
  params: ByName,
  body: z.strictObject({ revision: Revision.optional().describe('By default, the one before the latest.') }),
  response: agents.get.response,
  headers: ['If-Match'],
});
