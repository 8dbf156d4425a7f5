import { Injectable } from '@nestjs/common';
import {
  type Caller,
  Delivery,
  type DeliveryAttempt,
  type DeliveryQuery,
  notFound,
  type Owner,
  type Page,
  scopeOf,
  toPage,
} from '@tenon/contracts';
import { acrossOwners, Database, pageOf, type Prisma, type Rows, type Transaction } from '@tenon/database';

export interface ClaimedDelivery<Destination> {
  tenant_id: string;
  id: string;
  owner: Owner;
  document: string | null;
  event: string;
  body: unknown;
  attempts: DeliveryAttempt[];
  destination: Destination;
  /** Counts this one. */
  tries: number;
}

export type Verdict = { status: 'delivered' | 'failed' } | { status: 'pending'; retry_ms: number };

/** The outbox as its senders and its readers see it. The functions are in prisma/functions/outbox.sql. */
@Injectable()
export class OutboxStore {
  constructor(private readonly database: Database) {}

  claim<Destination extends { type: string }>(
    tenant: string,
    types: Destination['type'][],
    limit: number,
  ): Promise<{ deliveries: ClaimedDelivery<Destination>[]; config_version: number | null }> {
    return this.database.call(acrossOwners(tenant), 'claim_deliveries', { types, limit });
  }

  record(delivery: ClaimedDelivery<unknown>, attempt: DeliveryAttempt, verdict: Verdict): Promise<void> {
    const { tenant_id, id, tries } = delivery;
    const args = { id, tries, attempt, retry_ms: null, ...verdict };
    return this.database.call(acrossOwners(tenant_id), 'record_attempt', args);
  }

  async list(
    caller: Caller,
    { status, cause, subscription, ...page }: DeliveryQuery,
  ): Promise<Page<Delivery>> {
    const query = pageOf(page, 'id', 'desc');
    const filter = {
      ...query.where,
      status,
      cause,
      document: subscription && `subscriptions/${subscription}`,
    };
    const rows = await this.seenBy(caller, (tx, visible) =>
      tx.delivery.findMany({ ...query, where: { AND: [visible, filter] } }),
    );
    return toPage(rows.map(toDelivery), page.limit, ({ id }) => id);
  }

  async get(caller: Caller, id: string): Promise<Delivery> {
    const row = await this.seenBy(caller, (tx, visible) =>
      tx.delivery.findFirst({ where: { ...visible, id } }),
    );
    return toDelivery(row ?? notFound('delivery', id));
  }

  /** Starts the back-off afresh. */
  async redeliver(caller: Caller, id: string): Promise<Delivery> {
    const data = { status: 'pending', tries: 0, due_at: new Date() };
    const [row] = await this.seenBy(caller, (tx, visible) =>
      tx.delivery.updateManyAndReturn({ where: { ...visible, id }, data }),
    );
    return toDelivery(row ?? notFound('delivery', id));
  }

  /** Callers see what they asked for. What the tenant's documents asked for, only its admins see. */
  private seenBy<T>(
    caller: Caller,
    work: (tx: Transaction, visible: Prisma.DeliveryWhereInput) => Promise<T>,
  ): Promise<T> {
    const scope = scopeOf(caller);
    const own = { document: null, owner: { in: [...scope.owners] } };
    if (caller.role !== 'admin' || (caller.user !== null && !caller.person))
      return this.database.transaction(scope, (tx) => work(tx, own));
    return this.database.transaction(acrossOwners(caller.tenant), (tx) =>
      work(tx, { OR: [own, { document: { not: null } }] }),
    );
  }
}

/** Parsing leaves out a destination's headers. */
function toDelivery({ due_at, created_at, ...row }: Rows.Delivery): Delivery {
  return Delivery.parse({
    ...row,
    next_attempt_at: due_at?.toISOString() ?? null,
    created_at: created_at.toISOString(),
  });
}
