import type { ServerResponse } from 'node:http';
import type { FastifyReply } from 'fastify';

/** Under the 60 s after which proxies commonly drop an idle connection. */
export const heartbeatMs = 15_000;

/** A client that takes nothing for this long is dropped. */
export const stalledClientMs = 30_000;

/** Calls back when the client is gone or the answer is complete, at once if that has already happened. */
export function onClosed({ raw }: FastifyReply, listener: () => void): void {
  if (raw.destroyed) listener();
  else raw.once('close', listener);
}

export interface ServerSentEvent {
  id?: number;
  event?: string;
  /** One line. JSON always is. */
  data: string;
}

/** An SSE answer. The headers go with the first write, so a failure before that is an ordinary error answer. */
export class EventStream {
  private readonly response: ServerResponse;
  private unsent = '';
  private behind?: Promise<void>;

  constructor(private readonly reply: FastifyReply) {
    this.response = reply.raw;
  }

  /** Returns a promise while the client is behind. It settles when the client has caught up, or is gone. */
  write(events: ServerSentEvent[]): Promise<void> | undefined {
    const frames = events.map(
      ({ id, event, data }) =>
        `${id ? `id: ${id}\n` : ''}${event ? `event: ${event}\n` : ''}data: ${data}\n\n`,
    );
    return this.send(frames.join('') || ':\n\n');
  }

  end(): void {
    this.open();
    if (!this.response.writableEnded) this.response.end(this.unsent);
    this.unsent = '';
  }

  /** Takes events that are encoded already. What arrives in one turn of the event loop leaves in one packet. */
  send(text: string): Promise<void> | undefined {
    if (this.response.writableEnded || this.response.destroyed) return undefined;
    this.open();
    if (this.unsent === '') setImmediate(() => this.flush());
    this.unsent += text;
    if (this.unsent.length > this.response.writableHighWaterMark) this.flush();
    return this.behind;
  }

  private flush(): void {
    const text = this.unsent;
    this.unsent = '';
    if (text === '' || this.response.destroyed || this.response.write(text)) return;
    this.behind ??= new Promise((resolve) => {
      const stalled = setTimeout(() => this.response.destroy(), stalledClientMs);
      const settle = (): void => {
        clearTimeout(stalled);
        this.response.off('drain', settle).off('close', settle);
        this.behind = undefined;
        resolve();
      };
      this.response.on('drain', settle).on('close', settle);
    });
  }

  private open(): void {
    if (this.response.headersSent) return;
    this.reply.hijack();
    this.response.writeHead(200, {
      ...(this.reply.getHeaders() as Record<string, string>),
      'content-type': 'text/event-stream; charset=utf-8',
      'cache-control': 'no-cache, no-transform',
      'x-accel-buffering': 'no',
    });
    const heartbeat = setInterval(
      () => this.response.writableEnded || this.response.write(':\n\n'),
      heartbeatMs,
    );
    onClosed(this.reply, () => clearInterval(heartbeat));
  }
}
