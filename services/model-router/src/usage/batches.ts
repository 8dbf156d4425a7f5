import { newId } from '@tenon/contracts';
import type { BudgetsStore, Postings, Receipt, Reservation, UsageRecord } from './budgets.store.ts';

interface Batch {
  postings: Postings;
  receipt: Promise<Receipt>;
  sent: boolean;
}

/**
 * Sends one batch at a time for each tenant, with whatever came in while the last was under way. Postgres
 * would take them in turn anyway, each with a commit of its own and a connection that other tenants need.
 */
export class Batches {
  private readonly latest = new Map<string, Batch>();

  constructor(private readonly store: BudgetsStore) {}

  async reserve(tenant: string, record: UsageRecord, nanos: number, version?: number): Promise<Reservation> {
    const { postings, receipt } = this.next(tenant);
    const index = postings.reservations.push({ record, nanos, version }) - 1;
    return (await receipt).reservations[index] as Reservation;
  }

  /** Returns the version of the tenant's configuration. */
  async settle(tenant: string, record: UsageRecord, held: boolean): Promise<number | null> {
    const { postings, receipt } = this.next(tenant);
    postings.settlements.push({ record, held, entry: newId('aud') });
    return (await receipt).version;
  }

  private next(tenant: string): Batch {
    const previous = this.latest.get(tenant);
    if (previous && !previous.sent) return previous;
    const batch: Batch = {
      postings: { settlements: [], reservations: [] },
      sent: false,
      receipt: Promise.allSettled([previous?.receipt]).then(async () => {
        batch.sent = true;
        try {
          return await this.store.post(tenant, batch.postings);
        } finally {
          if (this.latest.get(tenant) === batch) this.latest.delete(tenant);
        }
      }),
    };
    this.latest.set(tenant, batch);
    return batch;
  }
}
