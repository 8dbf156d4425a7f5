import { setMaxListeners } from 'node:events';
import { log, pause } from '@tenon/runtime';
import { connect, Events, jwtAuthenticator, type Msg, type NatsConnection, type Subscription } from 'nats';
import type { BusCredential } from './credentials.ts';
import { encodeFrame, type Head } from './frames.ts';

/** A NATS connection that carries frames of any size, and never stops reconnecting. */
export class Wire {
  /** Services in one process that have the same credential share a connection, and so their writes. */
  private static readonly shared = new Map<string, Promise<Wire>>();
  connected: boolean = true;
  readonly changes = new EventTarget();
  private users = 0;
  private operations: (() => void)[] = [];

  private constructor(
    private readonly nats: NatsConnection,
    private readonly key: string,
  ) {
    setMaxListeners(0, this.changes);
    void this.watch();
  }

  static async open(url: string, credential?: BusCredential): Promise<Wire> {
    const key = `${url} ${credential?.jwt}`;
    const opening = Wire.shared.get(key) ?? connectTo(url, credential).then((nats) => new Wire(nats, key));
    Wire.shared.set(key, opening);
    const wire = await opening;
    wire.users++;
    return wire;
  }

  /** True once the server has refused this client for good. Only a restart helps then. */
  get closed(): boolean {
    return this.nats.isClosed();
  }

  /** Later pieces go to `rest`: a queue group would hand each piece to another member. */
  send(subject: string, head: Head, body: unknown, route: { reply?: string; rest?: string } = {}): void {
    const [first, ...others] = encodeFrame(head, body, this.nats.info?.max_payload ?? 1024 * 1024);
    this.soon(() => {
      this.nats.publish(subject, first, { reply: route.reply });
      for (const piece of others) this.nats.publish(route.rest ?? subject, piece);
    });
  }

  /** Returns what ends the subscription. */
  listen(subject: string, receive: (message: Msg) => void, queue?: string): () => void {
    let subscription: Subscription | undefined;
    const callback = (error: Error | null, message: Msg): void => {
      try {
        if (error) throw error;
        receive(message);
      } catch (err) {
        // A throw here would stop the client's reader, and with it every subscription.
        log.warn({ err, subject }, 'dropped a bus message');
      }
    };
    this.soon(() => (subscription = this.nats.subscribe(subject, { queue, callback })));
    return () => this.soon(() => subscription?.unsubscribe());
  }

  flush(): Promise<void> {
    this.perform();
    return this.nats.flush();
  }

  async close(): Promise<void> {
    if (this.connected) await Promise.race([this.flush().catch(() => {}), pause(500)]);
    if (--this.users > 0) return;
    Wire.shared.delete(this.key);
    await this.nats.close();
  }

  /** A socket write costs more than all else on the bus, so each turn of the event loop makes only one. */
  private soon(operation: () => void): void {
    if (this.operations.push(operation) === 1) setImmediate(() => this.perform());
  }

  private perform(): void {
    for (const operation of this.operations.splice(0)) if (!this.closed) operation();
  }

  private async watch(): Promise<void> {
    for await (const { type } of this.nats.status()) {
      if (type !== Events.Disconnect && type !== Events.Reconnect) continue;
      this.connected = type === Events.Reconnect;
      this.changes.dispatchEvent(new Event(type));
    }
  }
}

function connectTo(url: string, credential?: BusCredential): Promise<NatsConnection> {
  const urls = url.split(',').map((server) => new URL(server));
  const [user, pass] = [urls[0]?.username, urls[0]?.password].map((part) => part && decodeURIComponent(part));
  return connect({
    name: 'tenon',
    servers: urls.map(({ host }) => host),
    ...(urls[0]?.protocol === 'tls:' && { tls: {} }),
    ...(user && (pass ? { user, pass } : { token: user })),
    authenticator: credential && jwtAuthenticator(credential.jwt, Buffer.from(credential.seed)),
    waitOnFirstConnect: true,
    maxReconnectAttempts: -1,
    reconnectTimeWait: 250,
    pingInterval: 10_000,
    noAsyncTraces: true,
  });
}
