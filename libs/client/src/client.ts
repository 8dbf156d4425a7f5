import {
  createRun,
  type Failure,
  hasCode,
  listEvents,
  messageOf,
  type Page,
  type ResponseOf,
  type RouteSpec,
  type SessionEvent,
  TenonError,
} from '@tenon/contracts';
import type { z } from 'zod';
import { readEvents } from './event-stream.ts';

export interface ClientOptions {
  url: string;
  /** A key or a token. A function is asked before each request, so that it can renew a token. */
  key: string | (() => string | Promise<string>);
  /** The end user that a service or admin key acts for. */
  user?: string;
  /** Chooses among the tenants of a person who signed in at an issuer. */
  tenant?: string;
  /** How long a stream keeps trying to reconnect. 60 unless set. */
  reconnectSeconds?: number;
  /** Told each time that a followed stream connects or loses its connection. */
  onConnection?: (connected: boolean) => void;
}

type Sent<Schema> = Schema extends z.ZodType ? z.input<Schema> : never;

export interface CallInput<Spec extends RouteSpec> {
  params?: Sent<Spec['params']>;
  query?: Sent<Spec['query']>;
  body?: Sent<Spec['body']>;
  /** Acts for this user in this call alone. */
  user?: string;
  /** A body that is not JSON. */
  upload?: Blob;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

export type ItemOf<Spec extends RouteSpec> = ResponseOf<Spec> extends Page<infer Item> ? Item : never;

const lastEvents = ['run.completed', 'run.failed', 'run.cancelled'];

/** Calls any route of the contracts. A failure is thrown as a TenonError. */
export class TenonClient {
  constructor(readonly options: ClientOptions) {}

  async call<Spec extends RouteSpec>(route: Spec, input: CallInput<Spec> = {}): Promise<ResponseOf<Spec>> {
    const response = await this.send(route, input);
    return (response.status === 204 ? undefined : await response.json()) as ResponseOf<Spec>;
  }

  /** Every item of a list. Each page is fetched when it is reached. */
  async *list<Spec extends RouteSpec>(
    route: Spec,
    input: CallInput<Spec> = {},
  ): AsyncGenerator<ItemOf<Spec>> {
    let query = input.query as object | undefined;
    for (;;) {
      const page = (await this.call(route, { ...input, query } as CallInput<Spec>)) as Page<ItemOf<Spec>>;
      yield* page.data;
      if (!page.next_cursor) return;
      query = { ...query, cursor: page.next_cursor };
    }
  }

  async send<Spec extends RouteSpec>(route: Spec, input: CallInput<Spec>): Promise<Response> {
    const { key, tenant } = this.options;
    const { user = this.options.user } = input;
    const url = new URL(this.options.url.replace(/\/$/, '') + fillPath(route.path, input.params));
    for (const [name, value] of Object.entries(input.query ?? {}))
      if (value != null) url.searchParams.set(name, `${value as string}`);
    const headers = {
      authorization: `Bearer ${typeof key === 'string' ? key : await key()}`,
      // A header holds bytes, so the id goes as UTF-8.
      ...(user !== undefined && { 'x-tenon-user': String.fromCharCode(...new TextEncoder().encode(user)) }),
      ...(tenant !== undefined && { 'x-tenon-tenant': tenant }),
      ...(input.body !== undefined && { 'content-type': 'application/json' }),
      ...input.headers,
    };
    checkHeaders(headers);
    const body = input.upload ?? (input.body === undefined ? undefined : JSON.stringify(input.body));
    const response = await fetch(url, { method: route.method, headers, body, signal: input.signal }).catch(
      (error: Error) => {
        input.signal?.throwIfAborted();
        throw new TenonError(
          'unavailable',
          `Cannot reach Tenon at ${url.origin}: ${messageOf(error.cause ?? error)}`,
        );
      },
    );
    if (response.ok) return response;
    const { error } = (await response.json().catch(() => ({}))) as { error?: Failure };
    throw error?.code
      ? TenonError.from(error)
      : new TenonError('unavailable', `${url.origin} answered HTTP ${response.status}.`);
  }

  /** A session's events from `after` on, without end. A broken connection is resumed where it stopped. */
  async *follow(id: string, after: number = 0, signal?: AbortSignal): AsyncGenerator<SessionEvent> {
    const { reconnectSeconds = 60, onConnection } = this.options;
    const headers = { accept: 'text/event-stream' };
    for (let waitedMs = 0; ;) {
      let delayMs = Math.min(250 + waitedMs / 4, 3000);
      try {
        const response = await this.send(listEvents, { params: { id }, query: { after }, headers, signal });
        onConnection?.(true);
        [waitedMs, delayMs] = [0, 250];
        for await (const event of this.untilBroken(response, signal)) {
          after = event.seq ?? after;
          yield event;
        }
      } catch (error) {
        const passes = hasCode(error, 'unavailable') || hasCode(error, 'rate_limited');
        if (!passes || waitedMs >= reconnectSeconds * 1000) throw error;
        delayMs = Math.max(delayMs, Number(error.details?.retry_after ?? 0) * 1000);
      }
      onConnection?.(false);
      await sleep(delayMs, signal);
      waitedMs += delayMs;
    }
  }

  /** Sends a message and yields its run's events until the run ends, across reconnects. */
  async *run(
    id: string,
    work: Sent<typeof createRun.body>,
    signal?: AbortSignal,
  ): AsyncGenerator<SessionEvent> {
    const response = await this.send(createRun, { params: { id }, body: { ...work, stream: true }, signal });
    const runId = response.headers.get('x-tenon-run');
    let after = 0;
    for await (const event of this.untilBroken(response, signal)) {
      after = event.seq ?? after;
      yield event;
      if (lastEvents.includes(event.type)) return;
    }
    for await (const event of this.follow(id, after, signal)) {
      if (event.run_id !== runId) continue;
      yield event;
      if (lastEvents.includes(event.type)) return;
    }
  }

  /** A gateway that is stopping asks for a reconnect, and an expired token may have been renewed. */
  private async *untilBroken(response: Response, signal?: AbortSignal): AsyncGenerator<SessionEvent> {
    try {
      yield* readEvents(response, signal);
    } catch (error) {
      if (!hasCode(error, 'unavailable') && !hasCode(error, 'unauthenticated')) throw error;
    }
  }
}

/** What fetch throws for such a value looks like a failure of the network, and may quote a key. */
function checkHeaders(headers: Record<string, string>): void {
  for (const [name, value] of Object.entries(headers))
    if (!/^[\t\n\r ]*[\t -~\x80-\xFF]*[\t\n\r ]*$/.test(value))
      throw new TenonError(
        'invalid_request',
        `${name}: this header cannot hold a line break, a control character or text beyond Latin-1.`,
      );
}

function fillPath(path: string, params: unknown): string {
  return path.replaceAll(/\{(\w+)\}/g, (_, name: string) => {
    const value = (params as Record<string, string> | undefined)?.[name] ?? '';
    // A URL resolves these even when they are encoded, and the request would reach another route.
    if (/^\.{0,2}$/.test(value))
      throw new TenonError('invalid_request', `${name}: "${value}" names nothing.`);
    return encodeURIComponent(value);
  });
}

function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    signal?.addEventListener('abort', wake);
  });
}
