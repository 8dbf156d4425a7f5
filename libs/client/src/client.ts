import {
  createRun,
  endsRun,
  type Failure,
  hasCode,
  listEvents,
  messageOf,
  type ResponseOf,
  type RouteSpec,
  type SessionEvent,
  TenonError,
} from '@tenon/contracts';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import type { z } from 'zod';

export interface ClientOptions {
  url: string;
  key: string;
  /** The end user that a service or admin key acts for. */
  user?: string;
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

const reconnect = { everyMs: 500, attempts: 120 };

/** Calls any route of the contracts. A failure is thrown as a TenonError. */
export class TenonClient {
  constructor(readonly options: ClientOptions) {}

  async call<Spec extends RouteSpec>(route: Spec, input: CallInput<Spec> = {}): Promise<ResponseOf<Spec>> {
    const response = await this.send(route, input);
    return (response.status === 204 ? undefined : await response.json()) as ResponseOf<Spec>;
  }

  async send<Spec extends RouteSpec>(route: Spec, input: CallInput<Spec>): Promise<Response> {
    const { key } = this.options;
    const { user = this.options.user } = input;
    const params = (input.params ?? {}) as Record<string, string>;
    const url = new URL(
      this.options.url.replace(/\/$/, '') +
        route.path.replaceAll(/\{(\w+)\}/g, (_, name: string) => encodeURIComponent(params[name] ?? '')),
    );
    for (const [name, value] of Object.entries(input.query ?? {}))
      if (value != null) url.searchParams.set(name, `${value as string}`);
    const headers = {
      authorization: `Bearer ${key}`,
      // A header holds bytes, so the id goes as UTF-8.
      ...(user !== undefined && { 'x-tenon-user': String.fromCharCode(...new TextEncoder().encode(user)) }),
      ...(input.body !== undefined && { 'content-type': 'application/json' }),
      ...input.headers,
    };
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
    for (let failures = 0; ; failures++) {
      try {
        const headers = { accept: 'text/event-stream' };
        const response = await this.send(listEvents, { params: { id }, query: { after }, headers, signal });
        failures = 0;
        for await (const event of readEvents(response, signal)) {
          after = event.seq ?? after;
          yield event;
        }
      } catch (error) {
        if (!hasCode(error, 'unavailable') || failures >= reconnect.attempts) throw error;
      }
      await new Promise((resolve) => setTimeout(resolve, reconnect.everyMs));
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
    for await (const event of readEvents(response, signal)) {
      after = event.seq ?? after;
      yield event;
      if (endsRun(event)) return;
    }
    for await (const event of this.follow(id, after, signal)) {
      if (event.run_id !== runId) continue;
      yield event;
      if (endsRun(event)) return;
    }
  }
}

/** Ends quietly when the connection breaks or the gateway asks for a reconnect. */
async function* readEvents(response: Response, signal?: AbortSignal): AsyncGenerator<SessionEvent> {
  const messages = response.body
    ?.pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream());
  try {
    for await (const { event, data } of messages ?? []) {
      if (event === 'error') throw TenonError.from((JSON.parse(data) as { error: Failure }).error);
      yield JSON.parse(data) as SessionEvent;
    }
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof TenonError && error.code !== 'unavailable') throw error;
  }
}
