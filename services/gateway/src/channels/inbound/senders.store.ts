import {
  channels,
  type ChannelSpec,
  conversationTarget,
  type Document,
  type Owner,
  User,
} from '@tenon/contracts';
import type { Rows, Transaction } from '@tenon/database';
import { sha256 } from '@tenon/runtime';
import type { Inbound } from '../line.ts';

export interface ConversationKey {
  id: string;
  owner: Owner;
}

/** Who an event is from and whose conversation it is in, as things stood when it arrived. */
export interface Admission {
  user?: string;
  conversation?: ConversationKey;
  /** The whole answer, if no agent is asked. */
  notice?: string;
}

/** Maps an event to a user and a conversation, making either on first use. Undefined if it is to be ignored. */
export async function admit(
  tx: Transaction,
  tenant_id: string,
  channel: Document<ChannelSpec>,
  event: Inbound,
): Promise<Admission | undefined> {
  const identity = `${channel.name}:${event.sender}`;
  if (event.type === 'press') return { user: (await userOf(tx, tenant_id, channel, identity))?.id };

  const { address, overheard } = event;
  const id = conversationTarget({ channel: channel.name, ...address });
  if (overheard && (await tx.channelConversation.count({ where: { id } })) === 0) return undefined;
  const refuse = (notice: string): Admission | undefined => (overheard ? undefined : { notice });

  const user = await userOf(tx, tenant_id, channel, identity);
  if (!user)
    return refuse(`I don’t know you yet. Ask an admin to add the identity \`${identity}\` to your user.`);
  if (user.status !== 'active') return refuse('Your user is suspended.');

  let owner: Owner = `user:${user.id}`;
  if (address.person === undefined) {
    const named = Object.hasOwn(channel.groups, address.chat) ? channel.groups[address.chat] : undefined;
    const group =
      named ?? `${channel.name.slice(0, 47)}.${sha256(`${channel.name} ${address.chat}`).slice(0, 16)}`;
    if (!user.groups.includes(group)) {
      if (named) return refuse(`This chat is for members of the group \`${group}\`.`);
      if (!User.shape.groups.safeParse([...user.groups, group]).success)
        return refuse('Your user is in too many groups to join another.');
      // The platform decides who is in its chat. The group's schedules run only for a member.
      await tx.user.updateMany({
        where: { id: user.id, NOT: { groups: { has: group } } },
        data: { groups: { push: group } },
      });
    }
    owner = `group:${group}`;
  }
  await tx.channelConversation.createMany({
    data: { tenant_id, id, owner, channel: channel.name, address: { ...address } },
    skipDuplicates: true,
  });
  return { user: user.id, conversation: { id, owner }, notice: event.unreadable };
}

async function userOf(
  tx: Transaction,
  tenant_id: string,
  { senders, name, path = '' }: Document<ChannelSpec>,
  identity: string,
): Promise<Rows.User | null> {
  const known = await tx.user.findFirst({ where: { identities: { has: identity } } });
  if (known || senders === 'known') return known;
  const named = { kind: channels.kind, name };
  // A channel keeps its path until it is deleted or copied to another tenant, and its revisions outlive it.
  const own = { body: { path: ['path'], equals: path } };
  // A gateway may hear a deleted channel for a moment longer.
  if ((await tx.document.count({ where: { ...named, ...own } })) === 0) return null;
  const isNameReused = (await tx.documentRevision.count({ where: { ...named, NOT: own } })) > 0;
  // The plain id may be that of someone else, in the organisation of the earlier channel.
  const id = isNameReused ? `${identity}~${sha256(path).slice(0, 8)}` : identity;
  await tx.user.createMany({
    data: { tenant_id, id, groups: [], identities: [identity] },
    skipDuplicates: true,
  });
  return tx.user.findFirst({ where: { id } });
}
