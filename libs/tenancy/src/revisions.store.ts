import { TenonError } from '@tenon/contracts';
import type { Transaction } from '@tenon/database';

/** Reads a row under the tenant's lock, so that If-Match holds also for one that is not there yet. */
export async function lockRevision<Row extends { revision: number }>(
  tx: Transaction,
  what: string,
  ifMatch: string | undefined,
  find: () => Promise<Row | null>,
): Promise<Row | null> {
  await tx.$executeRaw`select from tenants where id = app_tenant() for no key update`;
  const current = await find();
  const tags = ifMatch?.split(',').map((tag) => tag.trim().replace(/^(?:W\/)?"(.*)"$/, '$1'));
  if (!tags || (current && (tags.includes('*') || tags.includes(String(current.revision))))) return current;
  const state = current ? `is at revision ${current.revision}` : 'does not exist';
  throw new TenonError('conflict', `If-Match: the ${what} ${state}.`);
}
