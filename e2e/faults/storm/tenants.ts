import type { TenantOptions, TestTenant, TestTenon } from '@tenon/testing';
import { type Model, outputTokens } from './outside.ts';
import { type Conversation, type TenantName, users } from './plan.ts';

export const scheduleEveryMs = 4000;
const usdPerCall = 0.01;

export interface Tenant extends TestTenant {
  /** In dollars: the tenant's under `tenant`, and each user's under their name. */
  budgets: Record<string, number>;
  /** The first instant of its schedule, if it has one. */
  firstInstant?: number;
}

export type Tenants = Record<TenantName, Tenant>;

/** The tenants differ in which limits bind them. A budget pays for about two thirds of what is planned for it. */
export async function openTenants(
  tenon: TestTenon,
  model: Model,
  backend: string,
  planned: Conversation[],
): Promise<Tenants> {
  const budgetFor = (tenant: TenantName, user?: string): { usd: number; period: 'month' } => {
    const calls = planned
      .filter(
        (conversation) => conversation.tenant === tenant && conversation.user === (user ?? conversation.user),
      )
      .flatMap(({ messages }) => messages)
      .reduce((sum, { steps }) => sum + steps.length + 1, 0);
    return { usd: Number((Math.floor(calls * 0.67) * usdPerCall).toFixed(2)), period: 'month' };
  };

  const open = async (limits: object = {}, options: TenantOptions = {}): Promise<Tenant> => {
    const tenant = await tenon.tenant({
      ...options,
      script: (asked) => model.answer(asked),
      tenant: { egress_allow: [backend], limits: { requests_per_minute: 1_000_000, ...limits } },
      provider: { timeouts: { idle_ms: 4000 }, ...options.provider },
      model: {
        max_output_tokens: outputTokens,
        pricing: { input: 0, output: (usdPerCall * 1e6) / outputTokens },
      },
      agent: {
        tools: ['exec', 'list_files', 'charge', 'refund'],
        permissions: { mode: 'allow', ask: ['refund'] },
      },
    });
    for (const name of ['charge', 'refund'])
      await tenant.admin.put(`/v1/tools/${name}`, { description: name, url: `http://${backend}/${name}` });
    return { ...tenant, budgets: {} };
  };

  const tenants: Tenants = {
    plain: await open(),
    busy: await open({ concurrent_runs: 4 }),
    narrow: await open({}, { provider: { max_concurrency: 4 } }),
    claude: await open({ budget: { usd: 1000, period: 'month' } }, { protocol: 'anthropic' }),
    poor: await open({ budget: budgetFor('poor') }),
    'poor-users': await open(),
  };
  tenants.claude.budgets.tenant = 1000;
  tenants.poor.budgets.tenant = budgetFor('poor').usd;
  for (const user of users) {
    const budget = budgetFor('poor-users', user);
    await tenants['poor-users'].admin.put(`/v1/users/${user}`, { limits: { budget } });
    tenants['poor-users'].budgets[user] = budget.usd;
  }
  for (const [tenant, session] of [
    [tenants.plain, 'fresh'],
    [tenants.claude, 'continue'],
  ] as const) {
    const { next_runs } = await tenant.admin.put('/v1/schedules/often', {
      every: scheduleEveryMs / 1000,
      input: 'scheduled: charge',
      session,
      overlap: 'queue',
      max_failures: 0,
    });
    tenant.firstInstant = Date.parse(next_runs[0]);
  }
  return tenants;
}
