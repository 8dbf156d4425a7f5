import { z } from 'zod';
import { allow } from '../caller.ts';
import { Id, Timestamp } from '../ids.ts';
import { Usage } from '../models.ts';
import type { Topic } from '../procedure.ts';
import { route } from '../route.ts';
import { ByTenantCode } from '../tenants.ts';
import { UserId } from '../users.ts';
import { Budget } from './limits.ts';

export const UsageGroup = z.enum(['model', 'provider', 'user', 'agent', 'key', 'purpose', 'day']);
export type UsageGroup = z.infer<typeof UsageGroup>;

const Moment = z.union([Timestamp, z.iso.date()], {
  error: 'Expected a date or an RFC 3339 time, such as 2027-01-31 or 2027-01-31T12:00:00Z',
});

export const UsageQuery = z
  .object({
    group_by: UsageGroup.default('model'),
    from: Moment.optional().describe('Included. A date is its start in UTC.'),
    to: Moment.optional().describe('Not included.'),
    user: UserId.optional(),
    key: Id.optional(),
    agent: Id.optional(),
    provider: Id.optional(),
    format: z.enum(['json', 'csv']).optional().describe('Follows the Accept header unless given.'),
  })
  .refine(({ from, to }) => !from || !to || !(new Date(from) > new Date(to)), {
    path: ['to'],
    error: 'This is earlier than from',
  });
export type UsageQuery = z.infer<typeof UsageQuery>;

export const UsageTotal = Usage.extend({
  requests: z.int().describe('Requests to providers, failed ones included.'),
  estimated_requests: z.int().describe('Those that ended without usage, and were charged an estimate.'),
  estimated_cost_usd: z.number().describe('Their share of cost_usd.'),
  unpriced_requests: z.int().describe('Those whose cost is not known in full.'),
});
export type UsageTotal = z.infer<typeof UsageTotal>;

const groupNames = z.partialRecord(UsageGroup, z.string().nullable());

export const UsageReport = z
  .object({
    data: z
      .array(UsageTotal.and(groupNames))
      .describe('Each row names its group under the name of group_by.'),
    total: UsageTotal,
  })
  .meta({ id: 'UsageReport' });
export type UsageReport = z.infer<typeof UsageReport>;

const report = {
  service: 'model-router',
  method: 'GET',
  query: UsageQuery,
  response: UsageReport,
  produces: ['text/csv'],
} as const;

export const getUsage = route({
  ...report,
  name: 'getUsage',
  path: '/v1/usage',
  summary: 'Report usage, at the prices of the time of each call',
  roles: allow.auditors,
});

export const getTenantUsage = route({
  ...report,
  name: 'getTenantUsage',
  path: '/admin/v1/tenants/{code}/usage',
  summary: 'Report a tenant’s usage',
  roles: allow.platform,
  params: ByTenantCode,
});

export const BudgetState = z
  .object({
    of: z.enum(['tenant', 'user', 'key']),
    id: z.string().nullable().describe('The user’s or the key’s.'),
    period: Budget.shape.period,
    limit_usd: z.number(),
    spent_usd: z.number(),
    held_usd: z.number().describe('Reserved by calls that are under way.'),
    resets_at: Timestamp,
  })
  .meta({ id: 'BudgetState' });
export type BudgetState = z.infer<typeof BudgetState>;

export const listBudgets = route({
  service: 'model-router',
  name: 'listBudgets',
  method: 'GET',
  path: '/v1/budgets',
  summary: 'Show the budgets that bind the caller, or a given user and key',
  roles: allow.tenant,
  query: z.object({ user: UserId.optional(), key: Id.optional() }),
  response: z.object({ data: z.array(BudgetState), next_cursor: z.null() }),
});

/** The requests that may now go to a provider with a concurrency limit. */
export const slotsGranted: Topic<string[]> = { subject: 'slots' };
