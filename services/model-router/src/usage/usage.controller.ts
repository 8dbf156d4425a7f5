import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import {
  getTenantUsage,
  getUsage,
  type InputOf,
  listBudgets,
  type Reply,
  TenonError,
} from '@tenon/contracts';
import { TenantsStore } from '@tenon/tenancy';
import { BudgetsStore } from './budgets.store.ts';
import { ReportsStore } from './reports.store.ts';

@Controller()
export class UsageController {
  constructor(
    private readonly reports: ReportsStore,
    private readonly budgets: BudgetsStore,
    private readonly tenants: TenantsStore,
  ) {}

  @Handle(getUsage)
  report({ caller, query }: InputOf<typeof getUsage>): Reply<typeof getUsage> {
    return this.reports.report(caller.tenant, query);
  }

  @Handle(getTenantUsage)
  async reportToOperator({ params, query }: InputOf<typeof getTenantUsage>): Reply<typeof getTenantUsage> {
    return this.reports.report((await this.tenants.get(params.code)).id, query);
  }

  @Handle(listBudgets)
  async list({ caller, query }: InputOf<typeof listBudgets>): Reply<typeof listBudgets> {
    const readsUsage = caller.role === 'admin' || caller.role === 'auditor';
    if (!readsUsage && (query.user ?? query.key))
      throw new TenonError('forbidden', 'Naming a user or a key takes the role admin or auditor.');
    const all = await this.budgets.list(caller.tenant, query.user ?? caller.user, query.key ?? caller.key);
    return { data: all.filter(({ of }) => of !== 'tenant' || caller.role !== 'member'), next_cursor: null };
  }
}
