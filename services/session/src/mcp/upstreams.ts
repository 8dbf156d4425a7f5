import { Injectable } from '@nestjs/common';
import { Bus, type CallOptions } from '@tenon/bus';
import {
  callMcpServer,
  listMcpServer,
  type McpCatalogue,
  type McpFailure,
  type McpListing,
  type McpOutcome,
  type McpRequest,
  type McpTarget,
  type Owner,
  recoverMcpCall,
  TenonError,
} from '@tenon/contracts';
import { sha256, whileUnavailable } from '@tenon/runtime';
import type { TenantConfig } from '@tenon/tenancy';
import { LRUCache } from 'lru-cache';
import { define, type Definition, type McpServer } from './definition.ts';
import { type Link, LinksStore } from './links.store.ts';
import { Grants } from './oauth/grants.ts';
import { Proxies, wasNotDelivered } from './proxies.ts';
import { redactAll } from './redaction.ts';

/** A server as one owner reaches it, with the link that it does so by. */
export interface Upstream extends Definition {
  config: TenantConfig;
  link: Link;
}

export type SendOptions = Pick<CallOptions<string>, 'signal' | 'onChunk'>;

/** The proxy's patience ends first. The rest of the 3 s is for a proxy, or a token, that is slow itself. */
const startWait = { proxyMs: 2500, allMs: 2800 };
const proxyRestartMs = 30_000;

/** Talks to a tenant's MCP servers through the proxy. Nothing that it returns holds a secret. */
@Injectable()
export class Upstreams {
  /** The last good list of each link. It also serves while a server that was closed as idle starts again. */
  private readonly catalogues = new LRUCache<string, McpCatalogue>({
    maxSize: 64 * 1024 * 1024,
    sizeCalculation: (catalogue) => JSON.stringify(catalogue).length,
  });

  constructor(
    private readonly store: LinksStore,
    private readonly proxies: Proxies,
    private readonly grants: Grants,
    private readonly bus: Bus,
  ) {}

  async open(config: TenantConfig, server: McpServer, owner: Owner): Promise<Upstream> {
    if (!server.enabled) throw new TenonError('conflict', `The MCP server "${server.name}" is disabled.`);
    const definition = define(config, server, owner);
    const link = await this.store.open(config.id, definition.owner, server.name, config.plane);
    return { ...definition, config, link };
  }

  /** Answers within 3 s. An attempt to connect goes on, and a later run gets its tools. */
  async glance(upstream: Upstream): Promise<McpListing> {
    const late = Promise.withResolvers<McpListing>();
    const catalogue = this.catalogues.get(cacheKey(upstream));
    const timer = setTimeout(late.resolve, startWait.allMs, { state: 'connecting', catalogue });
    const listing = this.list(upstream, { patience_ms: startWait.proxyMs });
    return Promise.race([listing, late.promise]).finally(() => clearTimeout(timer));
  }

  async list(
    upstream: Upstream,
    wait: { patience_ms?: number; signal?: AbortSignal } = {},
  ): Promise<McpListing> {
    const { patience_ms, signal } = wait;
    const key = cacheKey(upstream);
    const known = this.catalogues.get(key);
    const ask = (target: McpTarget): Promise<McpListing> =>
      whileUnavailable({ forMs: patience_ms ?? proxyRestartMs, signal }, () =>
        this.proxies.reach(upstream.link, (at) =>
          this.bus.call(
            listMcpServer,
            { target, patience_ms, known_digest: known?.digest },
            { ...at, signal, timeoutMs: 180_000 },
          ),
        ),
      );
    try {
      const listing = await this.authorized(upstream, ask, ({ state, last_error }) =>
        state === 'failed' ? last_error : undefined,
      );
      if (listing.catalogue) this.catalogues.set(key, listing.catalogue);
      return { ...listing, catalogue: listing.catalogue ?? known };
    } catch (error) {
      signal?.throwIfAborted();
      return { state: 'failed', catalogue: known, last_error: failureOf(error, 'unreachable') };
    }
  }

  /** A request with a `call_id` has effects. It is sent again only when it is certain that no server has read it. */
  async send(
    upstream: Upstream,
    request: McpRequest & { call_id?: string },
    options: SendOptions = {},
  ): Promise<McpOutcome> {
    const { call_id } = request;
    const ask = (target: McpTarget): Promise<McpOutcome> =>
      whileUnavailable({ forMs: proxyRestartMs, signal: options.signal }, () =>
        this.proxies.reach(upstream.link, async (at) => {
          const onChunk = (text: string): void => options.onChunk?.(redactAll(upstream.config, target, text));
          const sending = { ...options, onChunk, graceMs: 5000, timeoutMs: Infinity };
          try {
            return await this.bus.call(callMcpServer, { ...request, target }, { ...at, ...sending });
          } catch (error) {
            options.signal?.throwIfAborted();
            if (!call_id || wasNotDelivered(error)) throw error;
            return this.askAfter(upstream, call_id, sending);
          }
        }),
      );
    try {
      return await this.authorized(upstream, ask, (outcome) =>
        'failure' in outcome ? outcome.failure : undefined,
      );
    } catch (error) {
      options.signal?.throwIfAborted();
      return { failure: failureOf(error, 'unreachable') };
    }
  }

  /** What became of a call that an earlier worker had started. */
  async recover(upstream: Upstream, call_id: string, options: SendOptions): Promise<McpOutcome> {
    const target = { ...targetOf(upstream), oauth: this.grants.held(upstream) };
    const redact = <T>(value: T): T => redactAll(upstream.config, target, value);
    const onChunk = (text: string): void => options.onChunk?.(redact(text));
    return redact(await this.askAfter(upstream, call_id, { ...options, onChunk }));
  }

  /** Never fails for want of a proxy, since the caller would take that to mean that the call did not run. */
  private async askAfter({ link }: Upstream, call_id: string, options: SendOptions): Promise<McpOutcome> {
    const at = { plane: link.plane, address: link.proxy ?? undefined, graceMs: 5000, timeoutMs: Infinity };
    try {
      return await whileUnavailable({ forMs: 3000, signal: options.signal }, () =>
        this.bus.call(recoverMcpCall, { tenant: link.tenant_id, call_id }, { ...options, ...at }),
      );
    } catch (error) {
      options.signal?.throwIfAborted();
      return { failure: failureOf(error, 'interrupted') };
    }
  }

  /** A server that refuses a token has not acted, so the request is made once more with a refreshed one. */
  private async authorized<Answer>(
    upstream: Upstream,
    ask: (target: McpTarget) => Promise<Answer>,
    failureIn: (answer: Answer) => McpFailure | undefined,
  ): Promise<Answer> {
    const target = targetOf(upstream);
    if (!upstream.spec.oauth) return redactAll(upstream.config, target, await ask(target));

    target.oauth = await this.grants.current(upstream);
    let answer = await ask(target);
    if (target.oauth && failureIn(answer)?.kind === 'unauthorized') {
      const oauth = await this.grants.current(upstream, target.oauth.token);
      if (oauth && oauth.token !== target.oauth.token) answer = await ask(Object.assign(target, { oauth }));
    }
    const failure = failureIn(answer);
    if (failure?.challenge) {
      const { challenge } = failure;
      if (!sameChallenge(challenge, upstream.link.challenge))
        await this.store.update(upstream.link, { challenge });
      const need = failure.kind === 'forbidden' ? 'sign in to it again, to allow more' : 'sign in to it';
      failure.message = `The user must ${need}: POST /v1/mcp-servers/${upstream.spec.name}/authorization gives the address.`;
    }
    return redactAll(upstream.config, target, answer);
  }
}

function sameChallenge(a: Link['challenge'], b: Link['challenge']): boolean {
  return a?.scope === b?.scope && a?.resource_metadata === b?.resource_metadata;
}

function targetOf({ config, link, server, spec }: Upstream): McpTarget {
  const { egress_allow } = config.tenant;
  return { tenant: config.id, link: link.id, server, egress_allow, timeout_ms: spec.timeout_ms };
}

function cacheKey({ config, link, server }: Upstream): string {
  return `${config.id}/${link.id}/${sha256(JSON.stringify([server, link.sealed_grant !== null]))}`;
}

function failureOf(error: unknown, kind: McpFailure['kind']): McpFailure {
  if (!(error instanceof TenonError) || error.code === 'cancelled') throw error;
  return { kind, message: error.message, at: new Date().toISOString() };
}

export function describeFailure(server: string, failure: McpFailure | undefined): string {
  return `MCP server "${server}": ${failure?.message ?? 'It is still starting. Try again shortly.'}`;
}
