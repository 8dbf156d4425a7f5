import { actorOf, type Caller, newId } from '@tenon/contracts';
import type { Prisma, Transaction } from '@tenon/database';

/** Records an action in the transaction that performs it. `details` must hold no secret. */
export async function audit(
  tx: Transaction,
  caller: Caller,
  action: string,
  target: string,
  details: object = {},
): Promise<void> {
  const entry = { tenant_id: caller.tenant, id: newId('aud'), actor: actorOf(caller), action, target };
  await tx.auditEntry.createMany({ data: { ...entry, details: details as Prisma.InputJsonObject } });
}
