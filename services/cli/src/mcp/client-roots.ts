import { randomUUID } from 'node:crypto';
import { readRoots, type Roots } from './roots.ts';

const answerMs = 20_000;

export interface RpcMessage {
  id?: unknown;
  method?: unknown;
  params?: { name?: unknown; arguments?: unknown; capabilities?: { roots?: unknown } };
  result?: unknown;
  error?: { message?: unknown };
}

/** Asks the client for its roots, which the gateway cannot: it keeps no connection. */
export class ClientRoots {
  private isOffered = false;
  private readonly waiting = new Map<unknown, (answer: RpcMessage) => void>();

  constructor(private readonly write: (message: object) => void) {}

  /** Sees each message of the client. True for an answer to `list`. */
  take(message: RpcMessage): boolean {
    if (message.method === 'initialize') this.isOffered = Boolean(message.params?.capabilities?.roots);
    const settle = message.method === undefined ? this.waiting.get(message.id) : undefined;
    settle?.(message);
    return settle !== undefined;
  }

  /** A failure is never taken for "no roots": the working folder may be wider than they are. */
  async list(): Promise<Roots> {
    if (!this.isOffered) return readRoots();
    const id = randomUUID();
    const { result, error } = await new Promise<RpcMessage>((resolve) => {
      this.waiting.set(id, resolve);
      setTimeout(resolve, answerMs, { error: { message: 'No answer came.' } }).unref();
      this.write({ jsonrpc: '2.0', id, method: 'roots/list' });
    });
    this.waiting.delete(id);
    if (!result) throw new Error(`The client did not list its roots: ${String(error?.message)}`);
    return readRoots(result);
  }
}
