import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { HostPattern, type HostRule, parseHostRule, TenonError } from '@tenon/contracts';
import { Environment } from '@tenon/runtime';
import ipaddr from 'ipaddr.js';
import { LRUCache } from 'lru-cache';
import {
  Agent,
  buildConnector,
  type Dispatcher,
  fetch,
  Pool,
  ProxyAgent,
  type RequestInit,
  type Response,
} from 'undici';
import { z } from 'zod';
import { type EgressPolicy, matchesRule, refusal } from './policy.ts';

const list = z
  .string()
  .default('')
  .transform((text) => text.split(/[\s,]+/).filter(Boolean));

const EgressVariables = z.object({
  TENON_EGRESS_ALLOW: list.pipe(z.array(HostPattern)),
  /** Further servers of this installation, as host:port. The launcher and the charts set it. */
  TENON_OWN_SERVERS: list,
  TENON_DATABASE_URL: list,
  TENON_REDIS_URL: list,
  TENON_NATS_URL: list,
  HTTP_PROXY: z.string().optional(),
  http_proxy: z.string().optional(),
  HTTPS_PROXY: z.string().optional(),
  https_proxy: z.string().optional(),
  NO_PROXY: list,
  no_proxy: list,
});

const defaultPorts: Record<string, number> = {
  'http:': 80,
  'https:': 443,
  'postgres:': 5432,
  'postgresql:': 5432,
  'redis:': 6379,
  'rediss:': 6379,
  'nats:': 4222,
  'tls:': 4222,
};

/** Callers set their own deadlines. Undici's would cut off a slow local model after five minutes. */
const noTimeouts = { headersTimeout: 0, bodyTimeout: 0 };

export function hostAndPort(url: URL): { host: string; port: number } {
  return {
    host: url.hostname.replace(/^\[|\]$/g, ''),
    port: Number(url.port) || (defaultPorts[url.protocol] ?? 0),
  };
}

async function addressesOf(host: string): Promise<string[]> {
  return isIP(host) ? [host] : (await lookup(host, { all: true })).map(({ address }) => address);
}

function toRules(patterns: readonly string[]): HostRule[] {
  return patterns.flatMap((pattern) => parseHostRule(pattern) ?? []);
}

/** The way out for every URL that a tenant supplies. `allow` is always that tenant's list of private hosts. */
@Injectable()
export class Egress implements OnApplicationShutdown {
  private readonly variables: z.infer<typeof EgressVariables>;
  private readonly connector = buildConnector({ timeout: 10_000 });
  /** One pool for each list, since a kept-alive connection is not judged again. */
  private readonly agents = new LRUCache<string, Agent>({
    max: 500,
    dispose: (agent) => void agent.close().catch(() => {}),
  });

  constructor(environment: Environment) {
    this.variables = environment.read(EgressVariables);
  }

  /** Judges each connection as it is made, so also after a redirect or a changed DNS answer. */
  dispatcher(allow: readonly string[]): Dispatcher {
    const key = allow.join();
    const agent =
      this.agents.get(key) ?? new Agent({ factory: (origin) => this.route(new URL(origin), allow) });
    this.agents.set(key, agent);
    return agent;
  }

  async fetch(allow: readonly string[], url: string | URL, init?: RequestInit): Promise<Response> {
    try {
      return await fetch(url, { ...init, dispatcher: this.dispatcher(allow) });
    } catch (error) {
      throw error instanceof TypeError && error.cause instanceof Error ? error.cause : error;
    }
  }

  /** The addresses at which a host may be reached. Connect to these, and never to the name again. */
  async resolve(allow: readonly string[], host: string, port: number): Promise<string[]> {
    const [addresses, own] = await Promise.all([addressesOf(host), this.ownServers(port)]);
    const policy = { own, allowed: toRules([...this.variables.TENON_EGRESS_ALLOW, ...allow]) };
    const reasons = addresses.map((address) => refusal(policy, { host, port, address }));
    const permitted = addresses.filter((_, index) => reasons[index] === undefined);
    if (permitted.length === 0)
      throw new TenonError('egress_refused', reasons[0] ?? `${host} has no address.`);
    return permitted;
  }

  /** The operator's proxy for a URL, if one applies. */
  proxyFor(url: URL): string | undefined {
    const { HTTP_PROXY, http_proxy, HTTPS_PROXY, https_proxy, NO_PROXY, no_proxy } = this.variables;
    const proxy = url.protocol === 'https:' ? (https_proxy ?? HTTPS_PROXY) : (http_proxy ?? HTTP_PROXY);
    const { host, port } = hostAndPort(url);
    const exceptions = [...no_proxy, ...NO_PROXY];
    if (!proxy || exceptions.includes('*') || host === 'localhost') return undefined;
    if (isIP(host) && ipaddr.process(host).range() === 'loopback') return undefined;
    // An entry covers its subdomains, with or without a leading dot.
    const bare = exceptions.map((entry) => entry.replace(/^\*?\./, ''));
    const rules = toRules([...bare, ...bare.map((entry) => `*.${entry}`)]);
    if (rules.some((rule) => matchesRule(rule, { host, port, address: host }))) return undefined;
    return proxy.includes('://') ? proxy : `http://${proxy}`;
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.all([...this.agents.values()].map((agent) => agent.destroy()));
  }

  private route(origin: URL, allow: readonly string[]): Dispatcher {
    const { host, port } = hostAndPort(origin);
    const proxy = this.proxyFor(origin);
    if (!proxy) {
      const connect: buildConnector.connector = (options, done) => {
        this.resolve(allow, host, port).then(
          (addresses) => this.connectToAny(addresses, options, done),
          (error: Error) => done(error, null),
        );
      };
      return new Pool(origin, { ...noTimeouts, connect });
    }
    const judged: Dispatcher.DispatcherComposeInterceptor = (dispatch) => (options, handler) => {
      this.judgeProxied(allow, host, port).then(
        () => dispatch(options, handler),
        (error: Error) => handler.onResponseError?.(null as never, error),
      );
      return true;
    };
    return new ProxyAgent({ uri: proxy, ...noTimeouts }).compose(judged);
  }

  /** Behind a proxy, outside names often do not resolve here at all. Those are left to the proxy. */
  async judgeProxied(allow: readonly string[], host: string, port: number): Promise<void> {
    await this.resolve(allow, host, port).catch((error: unknown) => {
      if (error instanceof TenonError) throw error;
    });
  }

  /** TLS still verifies the name: undici takes it from `host`, and only connects to `hostname`. */
  private connectToAny(
    [address = '', ...others]: string[],
    options: buildConnector.Options,
    done: buildConnector.Callback,
  ): void {
    this.connector({ ...options, hostname: address }, (...result) => {
      if (result[0] && others.length > 0) this.connectToAny(others, options, done);
      else done(...result);
    });
  }

  private async ownServers(port: number): Promise<EgressPolicy['own']> {
    const { TENON_OWN_SERVERS, TENON_DATABASE_URL, TENON_REDIS_URL, TENON_NATS_URL } = this.variables;
    const urls = [
      ...TENON_OWN_SERVERS.map((at) => `http://${at}`),
      ...TENON_DATABASE_URL,
      ...TENON_REDIS_URL,
      ...TENON_NATS_URL,
    ];
    const servers = urls.flatMap((url) => URL.parse(url) ?? []).map(hostAndPort);
    const hosts = servers.filter((server) => server.port === port);
    const addresses = await Promise.all(hosts.map(({ host }) => addressesOf(host).catch(() => [])));
    return addresses.flat().map((address) => ({ address, port }));
  }
}
