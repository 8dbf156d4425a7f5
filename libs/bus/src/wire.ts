import { setMaxListeners } from 'node:events';
import { log, pause } from '@tenon/runtime';
import {
  connect,
  Events,
  jwtAuthenticator,
  type Msg,
  type NatsConnection,
  type Subscription,
  type SubscriptionOptions,
} from 'nats';
import type { BusCredential } from './credentials.ts';
import { encodeFrame, type Head } from './frames.ts';

interface Listener {
  subject: string;
  options: SubscriptionOptions;
  subscription: Subscription;
}

/** How long a replaced connection stays open for the later pieces of a call that began on it. */
const overlapMs = 5000;

/** A NATS connection that carries frames of any size, and never stops reconnecting. */
export class Wire {
  /** Services in one process that have the same credential share a connection, and so their writes. */
  private static readonly shared = new Map<string, Promise<Wire>>();
  connected: boolean = true;
  readonly changes = new EventTarget();
  private users = 0;
  private operations: (() => void)[] = [];
  private held = false;
  private readonly listeners = new Set<Listener>();

  private constructor(
    private nats: NatsConnection,
    private readonly key: string,
  ) {
    setMaxListeners(0, this.changes);
    void this.watch(nats);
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
    let listener: Listener;
    const callback = (error: Error | null, message: Msg): void => {
      try {
        if (error) throw error;
        receive(message);
      } catch (err) {
        // A throw here would stop the client's reader, and with it every subscription.
        log.warn({ err, subject }, 'dropped a bus message');
      }
    };
    const options = { queue, callback };
    this.soon(() => {
      listener = { subject, options, subscription: this.nats.subscribe(subject, options) };
      this.listeners.add(listener);
    });
    return () => this.soon(() => this.listeners.delete(listener) && listener.subscription.unsubscribe());
  }

  /**
   * Moves to a connection with a new credential, and loses no message: the old one listens until the new one does.
   * Meanwhile, what is not sent to a queue group arrives twice. What follows a call can bear that; a topic cannot.
   */
  async renew(url: string, credential: BusCredential): Promise<void> {
    const next = await connectTo(url, credential, false);
    const old = this.nats;
    // No frame on the new connection may overtake one on the old.
    this.held = true;
    if (this.connected) await Promise.race([old.flush().catch(() => {}), pause(2000)]);
    this.held = false;

    const queued = [...this.listeners].flatMap(({ options, subscription }) =>
      options.queue ? subscription : [],
    );
    for (const listener of this.listeners)
      listener.subscription = next.subscribe(listener.subject, listener.options);
    this.nats = next;
    this.connected = true;
    void this.watch(next);
    setTimeout(() => void old.close(), overlapMs).unref();
    await this.flush();
    for (const subscription of queued) subscription.drain().catch(() => {});
  }

  flush(): Promise<void> {
    this.perform();
    return this.nats.flush();
  }

  /** For a process that is stopping, and must not wait for a NATS that is away. */
  async flushBriefly(): Promise<void> {
    if (this.connected) await Promise.race([this.flush().catch(() => {}), pause(500)]);
  }

  async close(): Promise<void> {
    await this.flushBriefly();
    if (--this.users > 0) return;
    Wire.shared.delete(this.key);
    await this.nats.close();
  }

  /** A socket write costs more than all else on the bus, so each turn of the event loop makes only one. */
  private soon(operation: () => void): void {
    if (this.operations.push(operation) === 1) setImmediate(() => this.perform());
  }

  private perform(): void {
    if (this.held) return;
    for (const operation of this.operations.splice(0)) if (!this.closed) operation();
  }

  private async watch(nats: NatsConnection): Promise<void> {
    for await (const { type } of nats.status()) {
      if (nats !== this.nats) return;
      if (type !== Events.Disconnect && type !== Events.Reconnect) continue;
      this.connected = type === Events.Reconnect;
      this.changes.dispatchEvent(new Event(type));
    }
  }
}

function connectTo(
  url: string,
  credential?: BusCredential,
  waitOnFirstConnect: boolean = true,
): Promise<NatsConnection> {
  const urls = url.split(',').map((server) => new URL(server));
  const [user, pass] = [urls[0]?.username, urls[0]?.password].map((part) => part && decodeURIComponent(part));
  return connect({
    name: 'tenon',
    servers: urls.map(({ host }) => host),
    ...(urls[0]?.protocol === 'tls:' && { tls: {} }),
    ...(user && (pass ? { user, pass } : { token: user })),
    authenticator: credential && jwtAuthenticator(credential.jwt, Buffer.from(credential.seed)),
    waitOnFirstConnect,
    maxReconnectAttempts: -1,
    reconnectTimeWait: 250,
    // A frozen server is given up about as soon as a silent peer is, and calls then fail at once.
    pingInterval: 2000,
    maxPingOut: 2,
    noAsyncTraces: true,
  });
}
