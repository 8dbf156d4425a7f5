import { Injectable } from '@nestjs/common';
import {
  type Caller,
  type InputOf,
  type listMcpTools,
  type McpListing,
  mcpServers,
  type McpStatus,
  mcpToolName,
  notFound,
  ownerOf,
  type Reply,
  TenonError,
} from '@tenon/contracts';
import { ConfigsStore, DocumentsStore, type TenantConfig } from '@tenon/tenancy';
import { type McpServer, storedAs } from './definition.ts';
import { LinksStore } from './links.store.ts';
import { Proxies } from './proxies.ts';
import { aliasOf } from './tools/names.ts';
import { describeFailure, type Upstream, Upstreams } from './upstreams.ts';

const shownOfStderr = 2000;
/** Less than the gateway waits for this service. */
const listWaitMs = 25_000;

/** Managing a tenant's MCP servers while Tenon runs. */
@Injectable()
export class ServersService {
  constructor(
    private readonly documents: DocumentsStore,
    private readonly configs: ConfigsStore,
    private readonly upstreams: Upstreams,
    private readonly proxies: Proxies,
    private readonly links: LinksStore,
  ) {}

  async put(request: InputOf<typeof mcpServers.put>): Reply<typeof mcpServers.put> {
    const { caller, params, body } = request;
    if (/__|_$/.test(params.name))
      throw new TenonError(
        'invalid_request',
        'name: "__" parts a server from its tool, so avoid it and a final "_".',
      );
    const before = await this.documents.find(mcpServers, caller.tenant, params.name);
    const stored = await this.documents.put(storedAs(body), request, body);
    if (before && before.revision !== stored.value.revision)
      await this.proxies.closeAll(caller.tenant, params.name);
    return stored;
  }

  async delete(request: InputOf<typeof mcpServers.delete>): Promise<void> {
    await this.documents.delete(mcpServers, request);
    await this.proxies.removeDiscarded();
  }

  async open(caller: Caller, name: string): Promise<Upstream> {
    const { config, server } = await this.find(caller, name);
    return this.upstreams.open(config, server, ownerOf(caller));
  }

  async find(caller: Caller, name: string): Promise<{ config: TenantConfig; server: McpServer }> {
    const config = await this.configs.latest(caller.tenant);
    return { config, server: config.all(mcpServers).get(name) ?? notFound('mcp server', name) };
  }

  async tools(caller: Caller, name: string): Reply<typeof listMcpTools> {
    const upstream = await this.open(caller, name);
    const signal = AbortSignal.timeout(listWaitMs);
    const { catalogue, last_error } = await this.upstreams
      .list(upstream, { signal })
      .catch((error: unknown) => {
        throw signal.aborted ? new TenonError('unavailable', describeFailure(name, undefined)) : error;
      });
    if (!catalogue) {
      const code = upstream.spec.oauth && last_error?.challenge ? 'forbidden' : 'provider_error';
      throw new TenonError(code, describeFailure(name, last_error));
    }
    const data = catalogue.tools.map((tool) => ({
      name: tool.name,
      qualified_name: mcpToolName(name, tool.name),
      alias: aliasOf(name, tool.name),
      description: tool.description,
      input_schema: tool.input_schema,
      read_only: upstream.spec.trusted && tool.read_only_hint,
    }));
    return { data, quarantined: catalogue.quarantined, next_cursor: null };
  }

  async reconnect(caller: Caller, name: string): Promise<McpStatus> {
    await this.find(caller, name);
    await this.links.noteReconnect(caller, name);
    await this.proxies.closeAll(caller.tenant, name);
    return this.status(caller, name);
  }

  /** What the caller's next run would find. */
  async status(caller: Caller, name: string): Promise<McpStatus> {
    const { config, server } = await this.find(caller, name);
    if (!server.enabled) return { ...toStatus({ state: 'failed' }, caller), state: 'disabled' };
    const listing = await this.upstreams.open(config, server, ownerOf(caller)).then(
      (upstream) => this.upstreams.glance(upstream),
      (error: unknown): McpListing => {
        if (!(error instanceof TenonError) || error.code !== 'invalid_request') throw error;
        return {
          state: 'failed',
          last_error: { kind: 'unreachable', message: error.message, at: new Date().toISOString() },
        };
      },
    );
    const needsUser = server.oauth && listing.state === 'failed' && listing.last_error?.challenge;
    return { ...toStatus(listing, caller), ...(needsUser && { state: 'needs_authorization' }) };
  }
}

function toStatus({ state, catalogue, last_error }: McpListing, { role }: Caller): McpStatus {
  return {
    state,
    transport: catalogue?.transport ?? null,
    protocol_version: catalogue?.protocol_version ?? null,
    tools: catalogue?.tools.length ?? 0,
    quarantined: catalogue?.quarantined ?? [],
    last_error: last_error
      ? {
          message: last_error.message,
          // A process that users share may have logged what another of them sent it.
          stderr: role === 'admin' ? last_error.stderr?.slice(-shownOfStderr).toWellFormed() : undefined,
          at: last_error.at,
        }
      : null,
  };
}
