import { Injectable } from '@nestjs/common';
import {
  type ChannelConversation,
  describeOwner,
  type Owner,
  type Page,
  type PageQuery,
  toPage,
} from '@tenon/contracts';
import { acrossOwners, Database, pageOf, type Prisma } from '@tenon/database';
import type { Address } from '../line.ts';
import type { ConversationKey } from './senders.store.ts';

export interface Conversation extends ConversationKey {
  channel: string;
  address: Address;
  session_id: string | null;
  updated_at: Date;
}

/** Which session each chat or thread is continued in. */
@Injectable()
export class ConversationsStore {
  constructor(private readonly database: Database) {}

  async sessionOf(tenant: string, key: ConversationKey): Promise<string | undefined> {
    return (await this.newest(tenant, key))?.session_id ?? undefined;
  }

  async continueIn(tenant: string, key: ConversationKey, session_id: string): Promise<void> {
    await this.database.transaction({ tenant, owners: [key.owner] }, (tx) =>
      tx.channelConversation.updateMany({ where: key, data: { session_id, updated_at: new Date() } }),
    );
  }

  /** Any conversation in a chat, whichever thread it is in. */
  inChat(tenant: string, channel: string, chat: string, owner?: Owner): Promise<Conversation | undefined> {
    return this.newest(tenant, { channel, owner, address: { path: ['chat'], equals: chat } });
  }

  /** The direct chat in which the user was last answered. */
  lastOf(tenant: string, user: string, channels: string[]): Promise<Conversation | undefined> {
    return this.newest(tenant, { owner: `user:${user}`, channel: { in: channels } });
  }

  async list(tenant: string, channel: string, page: PageQuery): Promise<Page<ChannelConversation>> {
    const query = pageOf(page, 'id', 'asc');
    const rows = await this.find(tenant, { ...query, where: { ...query.where, channel } });
    const listed = rows.map(({ id, owner, session_id, updated_at }) => ({
      target: id,
      ...describeOwner(owner),
      session_id,
      updated_at: updated_at.toISOString(),
    }));
    return toPage(listed, page.limit, ({ target }) => target);
  }

  private async newest(
    tenant: string,
    where: Prisma.ChannelConversationWhereInput,
  ): Promise<Conversation | undefined> {
    return (await this.find(tenant, { where, orderBy: { updated_at: 'desc' }, take: 1 }))[0];
  }

  private async find(tenant: string, query: Prisma.ChannelConversationFindManyArgs): Promise<Conversation[]> {
    const rows = await this.database.transaction(acrossOwners(tenant), (tx) =>
      tx.channelConversation.findMany(query),
    );
    return rows as unknown as Conversation[];
  }
}
