import { z } from 'zod';
import { allow } from '../caller.ts';
import type { Topic } from '../procedure.ts';
import { route } from '../route.ts';
import { ByTenantCode, Tenant } from '../tenants.ts';
import { UserId } from '../users.ts';

const tenant = { service: 'gateway', roles: allow.platform, params: ByTenantCode } as const;

export const exportTenant = route({
  ...tenant,
  name: 'exportTenant',
  method: 'GET',
  path: '/admin/v1/tenants/{code}/export',
  summary: 'Stream all of a tenant as one archive',
  query: z.object({
    files: z
      .stringbool()
      .default(true)
      .describe('False leaves workspaces empty, as when an executor is lost.'),
  }),
  produces: ['application/gzip'],
  headers: ['X-Tenon-Passphrase'],
});

export const ImportReport = z
  .object({
    tenant: Tenant,
    rows: z.int(),
    workspaces: z.int(),
    warnings: z.array(z.string()).describe('What could not be put back as it was.'),
  })
  .meta({ id: 'ImportReport' });
export type ImportReport = z.infer<typeof ImportReport>;

export const importTenant = route({
  ...tenant,
  name: 'importTenant',
  method: 'POST',
  path: '/admin/v1/tenants/{code}/import',
  summary: 'Make a tenant from an archive, whole or not at all',
  accepts: ['application/gzip'],
  streamsBody: true,
  response: ImportReport,
  status: 201,
  headers: ['X-Tenon-Passphrase'],
});

export const eraseTenant = route({
  ...tenant,
  name: 'eraseTenant',
  method: 'DELETE',
  path: '/admin/v1/tenants/{code}',
  summary: 'Suspend, drain and erase a tenant; only its billing totals stay',
});

export const exportUser = route({
  service: 'gateway',
  name: 'exportUser',
  method: 'GET',
  path: '/v1/users/{id}/export',
  summary: 'Stream all that a user owns as one archive',
  roles: allow.admins,
  params: z.object({ id: UserId }),
  produces: ['application/gzip'],
});

/** Services drop what they have cached of this tenant. */
export const tenantErased: Topic<{ tenant: string }> = { subject: 'erased' };
