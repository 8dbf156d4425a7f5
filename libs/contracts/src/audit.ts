import { z } from 'zod';
import { allow } from './caller.ts';
import { Timestamp } from './ids.ts';
import { PageQuery, pageSchema, route } from './route.ts';

export const AuditEntry = z
  .object({
    id: z.string(),
    at: Timestamp,
    actor: z.object({ role: z.string(), user: z.string().nullable(), key: z.string().nullable() }),
    action: z.string(),
    target: z.string(),
    details: z.record(z.string(), z.unknown()),
  })
  .meta({ id: 'AuditEntry' });
export type AuditEntry = z.infer<typeof AuditEntry>;

export const listAudit = route({
  service: 'gateway',
  name: 'listAudit',
  method: 'GET',
  path: '/v1/audit',
  summary: 'List audit entries, newest first',
  roles: allow.auditors,
  query: PageQuery.extend({ action: z.string().max(100).optional() }),
  response: pageSchema(AuditEntry),
});
