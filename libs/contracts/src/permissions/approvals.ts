import { z } from 'zod';
import { AuditEntry } from '../audit.ts';
import { allow } from '../caller.ts';
import { ById, Id, Timestamp } from '../ids.ts';
import { PageQuery, pageSchema, route } from '../route.ts';

const Input = z.record(z.string(), z.unknown());

export const Risk = z.enum(['low', 'medium', 'high']);
export type Risk = z.infer<typeof Risk>;

const ApprovalStatus = z.enum(['pending', 'allowed', 'denied', 'expired', 'cancelled']);
const Choice = z.enum(['allow', 'allow_session', 'deny']);

const question = {
  call_id: z.string(),
  name: z.string().describe('The tool.'),
  input: Input,
  input_hash: z.string().describe('An approval holds for this call with this input alone.'),
  risk: Risk,
  reason: z.string().describe('Why the call needs a person.'),
  grant: z.string().nullable().describe('What allow_session would let through for the rest of the session.'),
  requires_admin: z.boolean(),
  requires_service: z.boolean().optional().describe('Only a service or admin key may allow it.'),
  expires_at: Timestamp,
};

const Resolution = z.object({
  decision: Choice.nullable().describe('Null if it expired or its run ended.'),
  input: Input.nullable().describe('The input as the approver edited it.'),
  reason: z.string().nullable(),
  by: AuditEntry.shape.actor.nullable(),
});
export type Resolution = z.infer<typeof Resolution>;

export const approvalEvents = {
  'approval.requested': z.object({ approval_id: z.string(), ...question }),
  'approval.resolved': Resolution.extend({
    approval_id: z.string(),
    call_id: z.string(),
    status: ApprovalStatus,
  }),
};

export const Approval = z
  .object({
    id: z.string(),
    session_id: z.string(),
    run_id: z.string(),
    user: z.string().nullable(),
    group: z.string().nullable(),
    status: ApprovalStatus,
    ...question,
    resolution: Resolution.nullable(),
    created_at: Timestamp,
    resolved_at: Timestamp.nullable(),
  })
  .meta({ id: 'Approval' });
export type Approval = z.infer<typeof Approval>;

export const ApprovalDecision = z.strictObject({
  decision: Choice,
  input: Input.optional().describe('Replaces the call’s input, and is judged again. Only with allow.'),
  reason: z.string().max(2000).optional().describe('The model is told the reason for a denial.'),
});
export type ApprovalDecision = z.infer<typeof ApprovalDecision>;

const approvals = { service: 'session', roles: allow.users } as const;
const one = { ...approvals, path: '/v1/approvals/{id}', params: ById, response: Approval } as const;

export const listApprovals = route({
  ...approvals,
  name: 'listApprovals',
  method: 'GET',
  path: '/v1/approvals',
  summary: 'List the caller’s approvals, newest first; an admin also sees all that require an admin',
  query: PageQuery.extend({ status: ApprovalStatus.optional(), session_id: Id.optional() }),
  response: pageSchema(Approval),
});

export const getApproval = route({ ...one, name: 'getApproval', method: 'GET', summary: 'Read an approval' });

export const decideApproval = route({
  ...one,
  name: 'decideApproval',
  roles: allow.endUsers,
  method: 'POST',
  summary: 'Allow or deny the call that an approval holds up',
  body: ApprovalDecision,
});
