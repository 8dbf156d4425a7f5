import type { Owner } from '@tenon/contracts';
import { callIn, type Transaction } from '@tenon/database';

export interface TenantEvent {
  tenant: string;
  /** Such as `budget.threshold`. */
  type: string;
  data: object;
  /** Whose data the event holds. Its deliveries are erased with that user. The tenant unless given. */
  owner?: Owner;
  /** The id of what the event is about, by which its deliveries can be listed. */
  cause?: string;
}

/** Sends an event to the tenant's subscriptions if, and only if, the transaction commits. */
export function emit(
  tx: Transaction,
  { tenant, type, data, owner = 'tenant', cause }: TenantEvent,
): Promise<void> {
  return callIn(tx, 'emit_event', { tenant, type, data, owner, cause });
}

export interface Outgoing {
  owner: Owner;
  /** The admin's document that asked for the delivery, such as `hooks/alerts`. */
  document?: string;
  cause: string;
  event: string;
  body: object;
  /** The service that owns this type of destination delivers it. */
  destination: { type: string };
}

/** Sends a message to one destination if, and only if, the transaction commits. */
export function enqueue(tx: Transaction, outgoing: Outgoing): Promise<void> {
  const { owner, document, cause, event, body, destination } = outgoing;
  return callIn(tx, 'enqueue_delivery', { owner, document, cause, event, body, destination });
}
