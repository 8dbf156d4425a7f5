import { z } from 'zod';
import { allow } from '../caller.ts';
import { Name } from '../ids.ts';
import { Usage } from '../models.ts';
import { route } from '../route.ts';
import { TenantCode } from '../tenants.ts';

const Group = z.union([z.enum(['tenant', 'provider', 'month']), z.templateLiteral(['label:', Name])]);

/** Totals by month are all that is left of an erased tenant, so a report cannot start within one. */
const Month = z
  .string()
  .regex(/^[2-9]\d{3}-(0[1-9]|1[0-2])(-01(T00:00:00(\.0+)?Z)?)?$/, 'Expected a month, such as 2027-01');

export const ChargebackQuery = z
  .object({
    group_by: z
      .string()
      .max(1000)
      .refine(
        (text) => text.split(',').every((group) => Group.safeParse(group.trim()).success),
        'Expected any of tenant, label:NAME, provider and month, separated by commas',
      )
      .default('tenant')
      .describe('Any of tenant, label:NAME, provider and month, separated by commas.'),
    from: Month.optional().describe('The first month, in UTC.'),
    to: Month.optional().describe('The first month that is left out.'),
    tenant: TenantCode.optional(),
    format: z.enum(['json', 'csv']).optional().describe('Follows the Accept header unless given.'),
  })
  .refine(({ from, to }) => !from || !to || from.slice(0, 7) <= to.slice(0, 7), {
    path: ['to'],
    error: 'This is earlier than from',
  });
export type ChargebackQuery = z.infer<typeof ChargebackQuery>;

/** The columns that name a row. An offered provider and a tenant's own may share a name, and are kept apart. */
export function groupsOf({ group_by }: ChargebackQuery): string[] {
  const groups = new Set(group_by.split(',').map((group) => group.trim()));
  return [...groups].flatMap((group) => (group === 'provider' ? [group, 'paid_by'] : [group]));
}

export const Charge = Usage.extend({
  operator_cost_usd: z.number().describe('The share of cost_usd on providers that the operator offers.'),
  tenant_cost_usd: z.number().describe('The share on tenants’ own providers.'),
  requests: z.int(),
  unpriced_requests: z.int().describe('Those whose cost is not known in full.'),
});
export type Charge = z.infer<typeof Charge>;

export const Chargeback = z
  .object({
    data: z
      .array(Charge.loose())
      .describe('Each row names its groups as group_by does. By provider, it also has paid_by.'),
    total: Charge,
  })
  .meta({ id: 'Chargeback' });
export type Chargeback = z.infer<typeof Chargeback>;

export const getChargeback = route({
  service: 'model-router',
  name: 'getChargeback',
  method: 'GET',
  path: '/admin/v1/usage',
  summary: 'Report the usage of all tenants, erased ones included',
  roles: allow.platform,
  query: ChargebackQuery,
  response: Chargeback,
  produces: ['text/csv'],
});
