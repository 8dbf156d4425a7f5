import { z } from 'zod';
import { allow } from './caller.ts';
import { Timestamp } from './ids.ts';
import { PageQuery, pageSchema, route } from './route.ts';

export const AuditEntry = z
  .object({
    id: z.string(),
    seq: z.int().nullable().describe('Its place in the chain, once it is sealed.'),
    at: Timestamp,
    actor: z.object({
      role: z.string(),
      user: z.string().nullable(),
      key: z.string().nullable(),
      person: z
        .object({ id: z.string(), name: z.string() })
        .optional()
        .describe('Who signed in at an issuer.'),
    }),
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

export const AuditVerdict = z.object({
  valid: z.boolean(),
  sealed_through: z.int(),
  unsealed: z.int(),
  pruned_through: z.int(),
  head: z.string().describe('The MAC of the last sealed entry.'),
  problem: z.string().optional(),
});
export type AuditVerdict = z.infer<typeof AuditVerdict>;

export const verifyAudit = route({
  service: 'gateway',
  name: 'verifyAudit',
  method: 'GET',
  path: '/v1/audit/verify',
  summary: 'Check that no sealed entry has been changed or removed',
  roles: allow.auditors,
  response: AuditVerdict,
});
