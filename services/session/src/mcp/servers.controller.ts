import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import {
  beginMcpAuthorization,
  completeMcpAuthorization,
  deleteMcpAuthorization,
  getMcpStatus,
  type InputOf,
  listMcpTools,
  mcpCallback,
  mcpServers,
  ownerOf,
  reconnectMcpServer,
  type Reply,
} from '@tenon/contracts';
import { DocumentsStore } from '@tenon/tenancy';
import { LinksStore } from './links.store.ts';
import { Authorizations } from './oauth/authorizations.ts';
import { Proxies } from './proxies.ts';
import { ServersService } from './servers.service.ts';

@Controller()
export class ServersController {
  constructor(
    private readonly servers: ServersService,
    private readonly documents: DocumentsStore,
    private readonly authorizations: Authorizations,
    private readonly links: LinksStore,
    private readonly proxies: Proxies,
  ) {}

  @Handle(mcpServers.put)
  put(request: InputOf<typeof mcpServers.put>): Reply<typeof mcpServers.put> {
    return this.servers.put(request);
  }

  @Handle(mcpServers.get)
  get({ caller, params }: InputOf<typeof mcpServers.get>): Reply<typeof mcpServers.get> {
    return this.documents.get(mcpServers, caller.tenant, params.name);
  }

  @Handle(mcpServers.list)
  list({ caller, query }: InputOf<typeof mcpServers.list>): Reply<typeof mcpServers.list> {
    return this.documents.list(mcpServers, caller.tenant, query);
  }

  @Handle(mcpServers.delete)
  delete(request: InputOf<typeof mcpServers.delete>): Promise<void> {
    return this.servers.delete(request);
  }

  @Handle(listMcpTools)
  tools({ caller, params }: InputOf<typeof listMcpTools>): Reply<typeof listMcpTools> {
    return this.servers.tools(caller, params.name);
  }

  @Handle(getMcpStatus)
  status({ caller, params }: InputOf<typeof getMcpStatus>): Reply<typeof getMcpStatus> {
    return this.servers.status(caller, params.name);
  }

  @Handle(reconnectMcpServer)
  reconnect({ caller, params }: InputOf<typeof reconnectMcpServer>): Reply<typeof reconnectMcpServer> {
    return this.servers.reconnect(caller, params.name);
  }

  @Handle(beginMcpAuthorization)
  async begin({
    caller,
    server,
    callback,
  }: InputOf<typeof beginMcpAuthorization>): Reply<typeof beginMcpAuthorization> {
    return this.authorizations.begin(caller, await this.servers.open(caller, server), callback);
  }

  @Handle(completeMcpAuthorization)
  async complete({ caller, params, body }: InputOf<typeof completeMcpAuthorization>): Promise<void> {
    await this.servers.find(caller, params.name);
    await this.authorizations.complete(body, caller);
  }

  @Handle(mcpCallback)
  callback({ query }: InputOf<typeof mcpCallback>): Promise<void> {
    return this.authorizations.complete(query);
  }

  @Handle(deleteMcpAuthorization)
  async disconnect({ caller, params }: InputOf<typeof deleteMcpAuthorization>): Promise<void> {
    await this.servers.find(caller, params.name);
    await this.links.disconnect(caller, ownerOf(caller), params.name);
    await this.proxies.removeDiscarded();
  }
}
