import { Controller } from '@nestjs/common';
import { type CallContext, Handle } from '@tenon/bus';
import {
  callMcpServer,
  closeMcpLink,
  findMcpProxy,
  type InputOf,
  listMcpServer,
  type McpListing,
  type McpListRequest,
  type McpOutcome,
  recoverMcpCall,
} from '@tenon/contracts';
import { Calls } from './calls.ts';
import { Connections } from './connections/connections.ts';
import { address } from './settings.ts';

@Controller()
export class ProxyController {
  constructor(
    private readonly connections: Connections,
    private readonly calls: Calls,
  ) {}

  @Handle(findMcpProxy)
  find(): string {
    return address;
  }

  @Handle(listMcpServer)
  async list({ target, known_digest, patience_ms }: McpListRequest): Promise<McpListing> {
    const listing = await this.connections.to(target).list(patience_ms);
    return listing.catalogue?.digest === known_digest ? { ...listing, catalogue: undefined } : listing;
  }

  @Handle(callMcpServer)
  call(
    { target, call_id, ...request }: InputOf<typeof callMcpServer>,
    context: CallContext<string>,
  ): Promise<McpOutcome> {
    const send = (to: CallContext<string>): Promise<McpOutcome> =>
      this.connections.to(target).send(request, to);
    return call_id ? this.calls.once({ tenant: target.tenant, call_id }, context, send) : send(context);
  }

  @Handle(recoverMcpCall)
  recover(call: InputOf<typeof recoverMcpCall>, context: CallContext<string>): Promise<McpOutcome> {
    return this.calls.recover(call, context);
  }

  @Handle(closeMcpLink)
  async close({ erase, ...link }: InputOf<typeof closeMcpLink>): Promise<null> {
    await (erase ? this.connections.erase(link) : this.connections.retire(link));
    return null;
  }
}
