import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { Json } from '@tenon/testing';
import { vi } from 'vitest';
import { type WebSocket, WebSocketServer } from 'ws';

export interface Call {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface Outcome {
  status?: number;
  headers?: Record<string, string>;
  body: Json;
}

/** Replaces the answer to one call. `serve` does what the platform would have done. */
export type Fault = (serve: () => Promise<Outcome>) => Outcome | Promise<Outcome>;

/** For shared steps: the global `expect.poll` cannot be used by tests that run side by side. */
export function until<T>(condition: () => T | Promise<T>): Promise<unknown> {
  return vi.waitUntil(condition, { timeout: 30_000 });
}

/** What the fakes of chat platforms share: a loopback server, sockets that take a ticket, and faults to order. */
export class Platform {
  host: string = '';
  readonly sockets: Set<WebSocket> = new Set();
  connections: number = 0;
  /** All that the sockets have been sent. */
  readonly frames: Json[] = [];
  readonly calls: { path: string; at: number }[] = [];
  private readonly tickets = new Set<string>();
  private readonly faults: { path: string; fault: Fault }[] = [];
  private readonly server = createServer();

  constructor(
    serve: (call: Call) => Outcome | Promise<Outcome>,
    greet: (socket: WebSocket) => void = () => {},
  ) {
    this.server.on('request', async (request, response) => {
      const { method = '', headers } = request;
      const call = {
        method,
        headers,
        url: new URL(request.url ?? '', this.url),
        body: await buffer(request),
      };
      this.calls.push({ path: call.url.pathname, at: Date.now() });
      const index = this.faults.findIndex(({ path }) => call.url.pathname.endsWith(path));
      const fault: Fault =
        (index < 0 ? undefined : this.faults.splice(index, 1)[0]?.fault) ?? ((next) => next());
      const { status = 200, body, ...outcome } = await fault(async () => serve(call));
      response.writeHead(status, outcome.headers).end(Buffer.isBuffer(body) ? body : JSON.stringify(body));
    });
    const verifyClient = ({ req }: Json): boolean =>
      this.tickets.delete(new URL(req.url, this.url).searchParams.get('ticket') ?? '');
    new WebSocketServer({ server: this.server, verifyClient }).on('connection', (socket) => {
      this.connections++;
      this.sockets.add(socket);
      socket.on('close', () => this.sockets.delete(socket)).on('error', () => {});
      socket.on('message', (frame: Buffer) => this.frames.push(JSON.parse(frame.toString())));
      greet(socket);
    });
  }

  get url(): string {
    return `http://${this.host}`;
  }

  async start(): Promise<void> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.host = `127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  close(): void {
    this.drop();
    this.server.close().closeAllConnections();
  }

  newTicket(): string {
    const ticket = crypto.randomUUID();
    this.tickets.add(ticket);
    return ticket;
  }

  failOnce(path: string, fault: Fault): void {
    this.faults.push({ path, fault });
  }

  timesOf(path: string): number[] {
    return this.calls.filter((call) => call.path.endsWith(path)).map(({ at }) => at);
  }

  /** Cuts every socket, with no closing handshake. */
  drop(): void {
    for (const socket of this.sockets) socket.terminate();
    this.sockets.clear();
  }

  /** Sends a frame to the one client, and waits for the frame that acknowledges it. */
  async push(frame: Json, isAck?: (answer: Json) => boolean): Promise<void> {
    await until(() => this.sockets.size === 1);
    for (const socket of this.sockets) socket.send(JSON.stringify(frame));
    if (isAck) await until(() => this.frames.some(isAck));
  }
}

/** A listener that no tenant is allowed to reach. */
export async function forbiddenHost(onTestFinished: (cleanUp: () => void) => void): Promise<Platform> {
  const platform = new Platform(() => ({ body: {} }));
  await platform.start();
  onTestFinished(() => platform.close());
  return platform;
}
