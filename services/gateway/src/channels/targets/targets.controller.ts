import { Controller } from '@nestjs/common';
import { type CallContext, Handle } from '@tenon/bus';
import {
  channels,
  type ChatDelivery,
  type ConversationName,
  conversationOf,
  deliverToChat,
  type Owner,
  TenonError,
} from '@tenon/contracts';
import { ConfigsStore, type TenantConfig, UsersStore } from '@tenon/tenancy';
import { ConversationsStore } from '../inbound/conversations.store.ts';
import type { Address } from '../line.ts';
import { type Channel, Lines } from '../lines.ts';
import { Poster } from '../outbound/poster.ts';
import { Connections } from './connections.ts';

interface Place {
  channel: Channel;
  to: Address;
}

/** Makes one attempt at an outbox row whose destination is a conversation, a user or a connection. */
@Controller()
export class TargetsController {
  constructor(
    private readonly configs: ConfigsStore,
    private readonly users: UsersStore,
    private readonly conversations: ConversationsStore,
    private readonly lines: Lines,
    private readonly poster: Poster,
    private readonly connections: Connections,
  ) {}

  @Handle(deliverToChat)
  async deliver(delivery: ChatDelivery, { signal }: CallContext): Promise<void> {
    const { tenant, id, from, to, text } = delivery;
    const config = await this.configs.latest(tenant);
    const conversation = conversationOf(to);
    let place = conversation && (await this.inConversation(config, from, conversation));
    if (to.startsWith('user:')) place = await this.withUser(config, from, to.slice('user:'.length));
    if (place) await this.poster.say({ ...place, id, isTurn: false, signal }, 'text', text);
    else await this.connections.deliver(delivery);
  }

  /** The tenant may write wherever its bot can. A user or a group may write only in a chat of its own. */
  private async inConversation(config: TenantConfig, from: Owner, name: ConversationName): Promise<Place> {
    const { chat, thread } = name;
    const channel = await this.lines.open(config, name.channel);
    if (!channel.spec.enabled) throw new TenonError('conflict', `The channel "${name.channel}" is disabled.`);
    const known = await this.conversations.inChat(
      config.id,
      name.channel,
      chat,
      from === 'tenant' ? undefined : from,
    );
    const isGiven = Object.hasOwn(channel.spec.groups, chat) && from === `group:${channel.spec.groups[chat]}`;
    if (!known && !isGiven && from !== 'tenant')
      throw new TenonError('forbidden', `The chat "${chat}" does not belong to ${from}.`);
    return { channel, to: { chat, thread, person: known?.address.person } };
  }

  /** The chat that the user last wrote in, else the first channel that knows them. */
  private async withUser(config: TenantConfig, from: Owner, id: string): Promise<Place | undefined> {
    if (from !== 'tenant' && from !== `user:${id}`)
      throw new TenonError('forbidden', `Only the tenant or the user themself may deliver to user:${id}.`);
    const { identities, status } = await this.users.get(config.id, id);
    if (status !== 'active') throw new TenonError('forbidden', `The user "${id}" is suspended.`);
    const personOn = (name: string): string | undefined =>
      identities.find((identity) => identity.startsWith(`${name}:`))?.slice(name.length + 1);
    const names = [...config.all(channels).values()]
      .filter(({ name, enabled }) => enabled && personOn(name))
      .map(({ name }) => name);
    const name = (await this.conversations.lastOf(config.id, id, names))?.channel ?? names[0];
    if (name === undefined) return undefined;
    const channel = await this.lines.open(config, name);
    return { channel, to: await channel.line.addressOf(personOn(name) ?? '') };
  }
}
