import { once } from 'node:events';
import { chmod, type FileHandle, open } from 'node:fs/promises';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import { type AddressInfo, connect, createServer as createSocketServer, isIP } from 'node:net';
import { join } from 'node:path';
import { type Duplex, pipeline } from 'node:stream';
import { messageOf, parseHostRule, TenonError } from '@tenon/contracts';
import { type Egress, hostAndPort, matchesRule } from '@tenon/egress';
import { randomToken } from '@tenon/runtime';
import { Client } from 'undici';

export interface NetworkGrant {
  /** Host patterns, or `*` for any host. */
  hosts: readonly string[];
  /** The tenant's private hosts. The egress guard judges a granted host like any other. */
  egressAllow: readonly string[];
}

/** One command's way out. */
export interface Pass {
  password: string;
  /** Why requests were refused. Few programs show what a proxy answers. */
  refusals: Set<string>;
  /** Ends the credential and its connections. */
  revoke(): void;
}

type Holder = NetworkGrant & { refusals: Set<string>; sockets: Set<Duplex> };

const maxConnections = 128;
const maxRefusals = 5;
const hopByHop = /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect)$/;
const challenge = 'Basic realm="sandbox"';

/** A range covers addresses only. To look up a name that is not granted would already send it out. */
export function isGranted(hosts: readonly string[], host: string, port: number): boolean {
  return hosts.some((pattern) => {
    const rule = parseHostRule(pattern);
    return rule ? matchesRule(rule, { host, port, address: host }) : pattern === '*';
  });
}

function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !hopByHop.test(name)));
}

function basic(user: string, password: string): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
}

/** The HTTP proxy that is a command's only way out. It listens on loopback, and on a socket that can be mounted. */
export class EgressProxy {
  port = 0;
  readonly socket: string;
  private folderHandle?: FileHandle;
  private readonly holders = new Map<string, Holder>();
  private readonly server = createServer(
    { requestTimeout: 0 },
    (request, response) => void this.forward(request, response),
  ).on('connect', (request, client, head) => void this.tunnel(request, client, head));
  private readonly socketServer = createSocketServer({ allowHalfOpen: true }, (client) => this.greet(client));
  private readonly greeted = new WeakMap<Duplex, string>();

  constructor(
    private readonly egress: Egress,
    private readonly folder: string,
  ) {
    this.socket = join(folder, 'proxy.sock');
  }

  async listen(port: number): Promise<void> {
    await once(this.server.listen(port, '127.0.0.1'), 'listening');
    this.port = (this.server.address() as AddressInfo).port;
    // A socket's path may have only 107 bytes.
    this.folderHandle = await open(this.folder);
    await once(this.socketServer.listen(`/proc/self/fd/${this.folderHandle.fd}/proxy.sock`), 'listening');
    await chmod(this.socket, 0o666);
  }

  async close(): Promise<void> {
    this.server.close().closeAllConnections();
    this.socketServer.close();
    await this.folderHandle?.close();
  }

  issue(grant: NetworkGrant): Pass {
    const password = randomToken();
    const holder: Holder = { ...grant, refusals: new Set(), sockets: new Set() };
    this.holders.set(basic('sandbox', password), holder);
    return {
      password,
      refusals: holder.refusals,
      revoke: () => {
        this.holders.delete(basic('sandbox', password));
        for (const socket of holder.sockets) socket.destroy();
      },
    };
  }

  /** On the mounted socket, the forwarder gives the password first. */
  private greet(client: Duplex): void {
    client.on('error', () => {}).on('end', () => this.greeted.has(client) || client.destroy());
    client.once('data', (password: Buffer) => {
      this.greeted.set(client, basic('sandbox', password.toString()));
      this.server.emit('connection', client);
      client.write('\n');
    });
  }

  private async forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const holder = this.holderOf(request);
    if (!holder) return void response.writeHead(407, { 'proxy-authenticate': challenge }).end();
    const gone = new AbortController();
    response.on('close', () => gone.abort());
    try {
      const url = admit(holder, request.url ?? '');
      const hasBody = 'content-length' in request.headers || 'transfer-encoding' in request.headers;
      const answer = await this.egress.dispatcher(holder.egressAllow).request({
        origin: url.origin,
        path: url.pathname + url.search,
        method: request.method ?? 'GET',
        headers: { ...endToEnd(request.headers), host: url.host },
        body: hasBody ? request : null,
        signal: gone.signal,
      });
      pipeline(answer.body, response.writeHead(answer.statusCode, endToEnd(answer.headers)), () => {});
    } catch (error) {
      response
        .writeHead(noteFailure(holder, error), { 'content-type': 'text/plain' })
        .end(`${messageOf(error)}\n`);
    }
  }

  private async tunnel(request: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    client.on('error', () => {});
    const answer = (status: string): void =>
      void client.end(`HTTP/1.1 ${status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n`).resume();
    const holder = this.holderOf(request);
    if (!holder) return answer(`407 Proxy Authentication Required\r\nProxy-Authenticate: ${challenge}`);
    try {
      const server = await this.reach(holder, admit(holder, `https://${request.url}`));
      server.write(head);
      client.write('HTTP/1.1 200 Connection Established\r\n\r\n');
      pipeline(client, server, () => {});
      pipeline(server, client, () => {});
      if (client.destroyed) server.destroy();
      client.on('close', () => server.destroy());
    } catch (error) {
      answer(`${noteFailure(holder, error)} Refused`);
    }
  }

  private async reach({ egressAllow }: Holder, url: URL): Promise<Duplex> {
    const { host, port } = hostAndPort(url);
    const upstream = this.egress.proxyFor(url);
    if (upstream) {
      await this.egress.judgeProxied(egressAllow, host, port);
      return tunnelThrough(new URL(upstream), `${url.hostname}:${port}`);
    }
    const addresses = (await this.egress.resolve(egressAllow, host, port)).map((address) => ({
      address,
      family: isIP(address),
    }));
    const server = connect({
      host,
      port,
      allowHalfOpen: true,
      autoSelectFamily: true,
      lookup: (_host, _options, found) => found(null, addresses),
    });
    await once(server, 'connect');
    return server;
  }

  private holderOf({ headers, socket }: IncomingMessage): Holder | undefined {
    const holder = this.holders.get(this.greeted.get(socket) ?? headers['proxy-authorization'] ?? '');
    if (holder && !holder.sockets.has(socket)) {
      holder.sockets.add(socket.on('close', () => holder.sockets.delete(socket)));
    }
    return holder;
  }
}

function admit({ hosts, sockets }: Holder, target: string): URL {
  const url = URL.parse(target);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new TenonError('egress_refused', 'The proxy takes only HTTP requests and tunnels.');
  const { host, port } = hostAndPort(url);
  if (!isGranted(hosts, host, port))
    throw new TenonError('egress_refused', `${host}:${port} is not among the sandbox's granted hosts.`);
  if (sockets.size > maxConnections)
    throw new TenonError('egress_refused', `A command may have ${maxConnections} connections at once.`);
  return url;
}

/** Returns the status to answer with. */
function noteFailure({ refusals }: Holder, error: unknown): number {
  if (refusals.size < maxRefusals) refusals.add(messageOf(error).slice(0, 500));
  return error instanceof TenonError ? 403 : 502;
}

async function tunnelThrough(proxy: URL, target: string): Promise<Duplex> {
  const credential = basic(decodeURIComponent(proxy.username), decodeURIComponent(proxy.password));
  const client = new Client(proxy.origin);
  try {
    const headers = { host: target, ...(proxy.username && { 'proxy-authorization': credential }) };
    const { statusCode, socket } = await client.connect({ path: target, headers });
    if (statusCode === 200) return socket;
    socket.destroy();
    throw new Error(`The operator's proxy answered ${statusCode} for ${target}.`);
  } finally {
    void client.close();
  }
}
