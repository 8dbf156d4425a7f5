import { Injectable } from '@nestjs/common';
import { type BudgetState, newId } from '@tenon/contracts';
import { Database, type Rows, tenantOnly } from '@tenon/database';

export type UsageRecord = Partial<Omit<Rows.UsageRecord, 'cost_nanos'>> & { id: string; cost_nanos: number };

export interface HoldId {
  tenant_id: string;
  id: string;
}

/** With a record, it makes a hold of nothing. */
export type Renewal = HoldId & { record?: UsageRecord };

export type Reservation =
  | { outcome: 'held' }
  | { outcome: 'unbound' }
  | { outcome: 'stale' }
  | { outcome: 'exceeded' | 'unpriced'; budget: BudgetState };

export type Postings = {
  /** `entry` is a fresh audit id, should the settlement cross a threshold. */
  settlements: { record: UsageRecord; held: boolean; entry: string }[];
  /** `record` is what is charged should nobody settle. */
  reservations: { record: UsageRecord; nanos: number; version?: number }[];
};

export interface Receipt {
  /** Of the tenant's configuration. */
  version: number | null;
  /** In the order in which they were asked for. */
  reservations: Reservation[];
}

@Injectable()
export class BudgetsStore {
  constructor(private readonly database: Database) {}

  /** Whether any user or key has a budget. */
  anyForMembers(tenant: string): Promise<boolean> {
    return this.database.call(tenantOnly(tenant), 'has_member_budgets');
  }

  list(tenant: string, user: string | null, key: string | null): Promise<BudgetState[]> {
    return this.database.call(tenantOnly(tenant), 'list_budgets', { user, key });
  }

  post(tenant: string, postings: Postings): Promise<Receipt> {
    return this.database.call(tenantOnly(tenant), 'post_to_ledger', postings);
  }

  /** Returns the holds that have expired. */
  renew(holds: Renewal[]): Promise<HoldId[]> {
    return this.database.lookup('renew_holds', { holds });
  }

  settleLost({ tenant_id, id }: HoldId): Promise<void> {
    return this.database.call(tenantOnly(tenant_id), 'settle_lost', { id, entry: newId('aud') });
  }

  /** Those of the tenants that are suspended or gone. */
  stoppedAmong(ids: string[]): Promise<string[]> {
    return this.database.lookup('stopped_tenants', { ids });
  }
}
