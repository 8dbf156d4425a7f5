import { z } from 'zod';
import { allow } from './caller.ts';
import { HostPattern } from './hosts.ts';
import { TenantOidc } from './identity/oidc.ts';
import { Name, Timestamp } from './ids.ts';
import type { Topic } from './procedure.ts';
import { PageQuery, pageSchema, route } from './route.ts';
import { Limits } from './routing/limits.ts';

export const TenantCode = z
  .string()
  .regex(/^[a-z0-9][a-z0-9._-]{0,63}$/, 'Use 1 to 64 lower-case letters, digits, ".", "_" or "-"');

export const TenantSpec = z.strictObject({
  name: z.string().max(200).optional(),
  status: z.enum(['active', 'suspended']).default('active'),
  namespace: z
    .string()
    .regex(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/, 'Expected a Kubernetes namespace name')
    .optional()
    .describe('With a namespace, the tenant’s tools run there and never in the shared pool.'),
  labels: z.record(Name, z.string().max(200)).default({}),
  egress_allow: z
    .array(HostPattern)
    .max(200)
    .default([])
    .describe('Private hosts that this tenant may reach.'),
  oidc: TenantOidc.optional().describe('Lets people sign in to this tenant.'),
  limits: Limits.extend({
    concurrent_runs: z.int().min(1).max(100_000).default(64),
    schedules: z.int().min(0).optional().describe('The most that the tenant and its users may have.'),
    schedule_min_seconds: z.int().min(1).optional().describe('The shortest interval of a schedule.'),
  }).prefault({}),
});
export type TenantSpec = z.infer<typeof TenantSpec>;

const TenantStamp = z.object({ id: z.string(), code: TenantCode, created_at: Timestamp });

export const Tenant = TenantSpec.extend(TenantStamp.shape).meta({ id: 'Tenant' });
export type Tenant = z.infer<typeof Tenant>;

export const ByTenantCode = z.object({ code: TenantCode });

const platform = { service: 'gateway', roles: allow.platform } as const;
const one = {
  ...platform,
  path: '/admin/v1/tenants/{code}',
  params: ByTenantCode,
  response: Tenant,
} as const;

export const putTenant = route({
  ...one,
  name: 'putTenant',
  method: 'PUT',
  summary: 'Create or replace a tenant',
  body: TenantSpec.extend(TenantStamp.partial().shape),
  status: 'upsert',
});

export const getTenant = route({ ...one, name: 'getTenant', method: 'GET', summary: 'Read a tenant' });

export const listTenants = route({
  ...platform,
  name: 'listTenants',
  method: 'GET',
  path: '/admin/v1/tenants',
  summary: 'List the tenants',
  query: PageQuery,
  response: pageSchema(Tenant),
});

/** A tenant, key or user changed, so gateways forget the identities that they have cached. `user` says that no more than that user did. */
export const accessChanged: Topic<{ tenant: string; user?: string }> = { subject: 'access' };
