import { Controller } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  agents,
  type Caller,
  getAgentCard,
  type InputOf,
  listAgentTools,
  listMcpOffer,
  McpView,
  notFound,
  postA2a,
  type ResponseOf,
  runAgUi,
  TenonError,
} from '@tenon/contracts';
import { ConfigsStore } from '@tenon/tenancy';
import { Authenticator } from '../access/authenticator.ts';
import { onClosed } from '../http/event-stream.ts';
import { type Exchange, Respond } from '../http/respond.ts';
import { PublicAddress } from '../mcp/public-address.ts';
import { RunStreams } from '../runs/run-streams.ts';
import type { AgentVisit } from './agent-visit.ts';
import { Threads } from './threads.ts';

/** Agents in AG-UI and A2A. The packages of each are loaded by its first request. */
@Controller()
export class AgentProtocolsController {
  constructor(
    private readonly configs: ConfigsStore,
    private readonly threads: Threads,
    private readonly streams: RunStreams,
    private readonly authenticator: Authenticator,
    private readonly address: PublicAddress,
    private readonly bus: Bus,
  ) {}

  @Respond(runAgUi)
  async agUi({ caller, params, body }: InputOf<typeof runAgUi>, exchange: Exchange): Promise<void> {
    const visit = await this.visit(caller, params.name, exchange);
    await (await import('./ag-ui/server.ts')).answer(visit, body, exchange.reply);
  }

  @Respond(postA2a)
  async a2a({ caller, params, body }: InputOf<typeof postA2a>, exchange: Exchange): Promise<void> {
    const visit = await this.visit(caller, params.name, exchange);
    await (await import('./a2a/server.ts')).answer(visit, body, exchange);
  }

  @Respond(getAgentCard)
  async card(
    { caller, params }: InputOf<typeof getAgentCard>,
    exchange: Exchange,
  ): Promise<ResponseOf<typeof getAgentCard>> {
    const visit = await this.visit(caller, params.name, exchange);
    return (await import('./a2a/card.ts')).cardJson(visit, exchange.request.headers);
  }

  @Respond(listAgentTools)
  async tools({
    caller,
    params,
  }: InputOf<typeof listAgentTools>): Promise<ResponseOf<typeof listAgentTools>> {
    const view = McpView.parse({ agent: params.name });
    const { tools } = await this.bus.call(listMcpOffer, { caller, view }, { timeoutMs: 60_000 });
    const data = tools.map(({ name, description, origin }) => ({
      name,
      description,
      server: origin?.server ?? null,
    }));
    return { data, next_cursor: null };
  }

  private async visit(caller: Caller, name: string, exchange: Exchange): Promise<AgentVisit> {
    const agent = (await this.configs.latest(caller.tenant)).all(agents).get(name) ?? notFound('agent', name);
    const over = new AbortController();
    const unwatch = this.authenticator.watch(exchange.credential, caller, (error) => over.abort(error));
    onClosed(exchange.reply, () => {
      unwatch();
      over.abort(new TenonError('unavailable', 'The client has gone.'));
    });
    const { threads, streams, bus } = this;
    const urlOf = (path: string): string => this.address.of(path, exchange.request);
    return { caller, agent, signal: over.signal, threads, streams, bus, urlOf };
  }
}
