import { Controller } from '@nestjs/common';
import { Bus, Handle } from '@tenon/bus';
import {
  agents,
  channelNews,
  channels,
  getChannelStatus,
  type InputOf,
  listChannelConversations,
  type Reply,
  TenonError,
} from '@tenon/contracts';
import { ConfigsStore, DocumentsStore } from '@tenon/tenancy';
import { LeasesStore } from './holding/leases.store.ts';
import { ConversationsStore } from './inbound/conversations.store.ts';
import { newChannelPath } from './inbound/reception.ts';

@Controller()
export class ChannelsController {
  constructor(
    private readonly documents: DocumentsStore,
    private readonly configs: ConfigsStore,
    private readonly leases: LeasesStore,
    private readonly conversations: ConversationsStore,
    private readonly bus: Bus,
  ) {}

  @Handle(channels.put)
  async put(request: InputOf<typeof channels.put>): Reply<typeof channels.put> {
    const { caller, body } = request;
    if (!(await this.configs.latest(caller.tenant)).all(agents).has(body.agent))
      throw new TenonError('invalid_request', `agent: there is no agent "${body.agent}".`);
    const written = await this.documents.update(channels, request, (current) => ({
      ...body,
      path: current?.path ?? newChannelPath(),
    }));
    this.bus.publish(channelNews, null);
    return written;
  }

  @Handle(getChannelStatus)
  async status({ caller, params }: InputOf<typeof getChannelStatus>): Reply<typeof getChannelStatus> {
    const { name } = await this.documents.get(channels, caller.tenant, params.name);
    return this.leases.status(caller.tenant, name);
  }

  @Handle(listChannelConversations)
  async list({
    caller,
    params,
    query,
  }: InputOf<typeof listChannelConversations>): Reply<typeof listChannelConversations> {
    const { name } = await this.documents.get(channels, caller.tenant, params.name);
    return this.conversations.list(caller.tenant, name, query);
  }
}
