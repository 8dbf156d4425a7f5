import { setMaxListeners } from 'node:events';
import { TenonError } from '@tenon/contracts';
import { log, pause } from '@tenon/runtime';
import { connect, Events, jwtAuthenticator, type Msg, type NatsConnection } from 'nats';
import type { BusCredential } from './credentials.ts';

/** Room for the head beside a piece of the body. */
const headBytes = 1024;
const maxBodyBytes = 128 * 1024 * 1024;

export interface Head {
  kind: 'call' | 'chunk' | 'result' | 'error' | 'alive' | 'cancel' | 'message';
  /** The call that the frame belongs to, or the sender of a message. */
  id: string;
  /** Counts a call's frames from the server, so that a lost one is noticed. */
  n?: number;
  name?: string;
  trace?: string;
  /** A body larger than NATS carries is sent as `pieces` messages; this is number `piece`. */
  piece?: number;
  pieces?: number;
}

export interface Frame {
  head: Head;
  body: unknown;
  subject: string;
  reply?: string;
}

interface Assembly {
  first: Omit<Frame, 'body'>;
  pieces: Buffer[];
  bytes: number;
  startedAt: number;
}

/** Puts split bodies together again. */
export class FrameReader {
  private readonly assemblies = new Map<string, Assembly>();

  /** `senders` is how many may be in the middle of a body at once. */
  constructor(private readonly senders: number = 1000) {}

  /** Returns a frame once it is whole. A frame that lost a piece is dropped. */
  read({ data, subject, reply }: Msg): Frame | undefined {
    const bytes = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
    const split = bytes.indexOf('\n');
    const head = JSON.parse(bytes.toString('utf8', 0, split)) as Head;
    const body = bytes.subarray(split + 1);
    if (!head.pieces) return { head, subject, reply, body: JSON.parse(body.toString()) };

    if (head.piece === 0) {
      this.makeRoom();
      this.assemblies.set(head.id, {
        first: { head, subject, reply },
        pieces: [],
        bytes: 0,
        startedAt: Date.now(),
      });
    }
    const assembly = this.assemblies.get(head.id);
    if (!assembly || assembly.pieces.length !== head.piece || assembly.bytes > maxBodyBytes) return undefined;
    assembly.pieces.push(body);
    assembly.bytes += body.length;
    if (assembly.pieces.length < head.pieces) return undefined;
    this.assemblies.delete(head.id);
    return { ...assembly.first, body: JSON.parse(Buffer.concat(assembly.pieces).toString()) };
  }

  private makeRoom(): void {
    for (const [id, { startedAt }] of this.assemblies) {
      if (Date.now() - startedAt > 30_000 || this.assemblies.size >= this.senders) this.assemblies.delete(id);
    }
  }
}

/** A NATS connection that carries frames of any size, and never stops reconnecting. */
export class Wire {
  connected: boolean = true;
  readonly changes = new EventTarget();

  private constructor(private readonly nats: NatsConnection) {
    setMaxListeners(0, this.changes);
    void this.watch();
  }

  static async open(url: string, name: string, credential?: BusCredential): Promise<Wire> {
    const urls = url.split(',').map((server) => new URL(server));
    const [user, pass] = [urls[0]?.username, urls[0]?.password].map(
      (part) => part && decodeURIComponent(part),
    );
    const nats = await connect({
      name,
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
    return new Wire(nats);
  }

  /** True once the server has refused this client for good. Only a restart helps then. */
  get closed(): boolean {
    return this.nats.isClosed();
  }

  /** Later pieces go to `rest`: a queue group would hand each piece to another member. */
  send(subject: string, head: Head, body: unknown, route: { reply?: string; rest?: string } = {}): void {
    if (this.closed) return;
    const { reply, rest = subject } = route;
    const text = JSON.stringify(body ?? null);
    const room = (this.nats.info?.max_payload ?? 1024 * 1024) - headBytes;
    if (text.length * 3 <= room) {
      this.nats.publish(subject, Buffer.from(`${JSON.stringify(head)}\n${text}`), { reply });
      return;
    }
    const bytes = Buffer.from(text);
    if (bytes.length > maxBodyBytes) {
      throw new TenonError(
        'too_large',
        `${bytes.length} bytes are more than one message between services may hold.`,
      );
    }
    const pieces = Math.ceil(bytes.length / room);
    for (let piece = 0; piece < pieces; piece++) {
      const line = Buffer.from(`${JSON.stringify({ ...head, piece, pieces })}\n`);
      const data = Buffer.concat([line, bytes.subarray(piece * room, (piece + 1) * room)]);
      if (piece === 0) this.nats.publish(subject, data, { reply });
      else this.nats.publish(rest, data);
    }
  }

  /** Returns what ends the subscription. */
  listen(subject: string, receive: (message: Msg) => void, queue?: string): () => void {
    const subscription = this.nats.subscribe(subject, {
      queue,
      callback: (error, message) => {
        try {
          if (error) throw error;
          receive(message);
        } catch (cause) {
          // A throw here would stop the client's reader, and with it every subscription.
          log.warn({ err: cause, subject }, 'dropped a bus message');
        }
      },
    });
    return () => subscription.unsubscribe();
  }

  flush(): Promise<void> {
    return this.nats.flush();
  }

  async close(): Promise<void> {
    if (this.connected) await Promise.race([this.nats.flush().catch(() => {}), pause(500)]);
    await this.nats.close();
  }

  private async watch(): Promise<void> {
    for await (const { type } of this.nats.status()) {
      if (type !== Events.Disconnect && type !== Events.Reconnect) continue;
      this.connected = type === Events.Reconnect;
      this.changes.dispatchEvent(new Event(type));
    }
  }
}
