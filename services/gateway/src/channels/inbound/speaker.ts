import { type Caller, describeOwner } from '@tenon/contracts';
import type { ConversationKey } from './senders.store.ts';

/** Someone acting in a conversation. They reach what it owns, and no other group's data. */
export function callerIn(tenant: string, user: string, { owner }: ConversationKey): Caller {
  const { group } = describeOwner(owner);
  return { tenant, role: 'member', user, groups: group ? [group] : [], key: null };
}
