import { once } from 'node:events';
import { TenonClient } from '@tenon/client';
import { createParser } from 'eventsource-parser';
import { assert, vi } from 'vitest';
import type { Json } from './json.ts';

/** Not `expect.poll`, which loses track of its test among concurrent ones. */
const patiently = { timeout: 30_000, interval: 10 };

export interface Answered {
  status: number;
  headers: Headers;
  body: Json;
}

/** What a stream or a socket has delivered so far. */
export class Received {
  readonly events: Json[] = [];
  ended: boolean = false;

  constructor(readonly close: () => void) {}

  /** What a client that appends deltas and honours resets would show now. */
  get text(): string {
    const fromReset = this.events.slice(
      this.events.findLastIndex(({ type }) => type === 'message.reset') + 1,
    );
    return fromReset.map(({ type, data }) => (type === 'message.delta' ? data.text : '')).join('');
  }

  ofType(type: string): Json[] {
    return this.events.filter((event) => event.type === type);
  }

  /** Waits for the first event of a type. */
  async until(type: string): Promise<Json> {
    await vi.waitFor(
      () =>
        assert.include(
          this.events.map((event) => event.type),
          type,
        ),
      patiently,
    );
    return this.ofType(type)[0];
  }

  async untilEnded(): Promise<Json[]> {
    await vi.waitFor(() => assert.isTrue(this.ended, 'the stream has ended'), patiently);
    return this.events;
  }
}

/** The HTTP API as one caller. The verbs return the body, and throw unless the status is 2xx. */
export class Api {
  constructor(
    readonly url: string,
    readonly key: string,
    readonly user?: string,
  ) {}

  get client(): TenonClient {
    return new TenonClient({ url: this.url, key: this.key, user: this.user });
  }

  as(user: string): Api {
    return new Api(this.url, this.key, user);
  }

  /** A string or bytes are sent as they are, and anything else as JSON. */
  send(
    method: string,
    path: string,
    body?: unknown,
    headers: object = {},
    signal?: AbortSignal,
  ): Promise<Response> {
    const isRaw = body === undefined || typeof body === 'string' || body instanceof Uint8Array;
    return fetch(this.url + path, {
      method,
      signal,
      body: isRaw ? (body as string | undefined) : JSON.stringify(body),
      headers: {
        authorization: `Bearer ${this.key}`,
        ...(this.user !== undefined && { 'x-tenon-user': this.user }),
        ...(!isRaw && { 'content-type': 'application/json' }),
        ...headers,
      },
    });
  }

  async request(method: string, path: string, body?: unknown, headers?: object): Promise<Answered> {
    const response = await this.send(method, path, body, headers);
    const isJson = response.headers.get('content-type')?.includes('json');
    return {
      status: response.status,
      headers: response.headers,
      body: await (isJson ? response.json() : response.text()),
    };
  }

  get(path: string): Promise<Json> {
    return this.succeed('GET', path);
  }

  post(path: string, body?: unknown, headers?: object): Promise<Json> {
    return this.succeed('POST', path, body, headers);
  }

  put(path: string, body: unknown, headers?: object): Promise<Json> {
    return this.succeed('PUT', path, body, headers);
  }

  patch(path: string, body: unknown): Promise<Json> {
    return this.succeed('PATCH', path, body);
  }

  delete(path: string): Promise<Json> {
    return this.succeed('DELETE', path);
  }

  /** Creates a session and returns its id. */
  async session(body: object = {}): Promise<string> {
    return (await this.post('/v1/sessions', body)).id;
  }

  /** Sends a message and returns the run once it has ended or waits. */
  ask(session: string, input: unknown, options: object = {}): Promise<Json> {
    return this.post(`/v1/sessions/${session}/runs`, { input, wait: true, ...options });
  }

  /** Calls one tool with no model, and returns the run once it has ended or waits. */
  tool(session: string, tool: string, input: object): Promise<Json> {
    return this.post(`/v1/sessions/${session}/tool-runs`, { tool, input, wait: true });
  }

  settled(run: string): Promise<Json> {
    return this.get(`/v1/runs/${run}?wait=60`);
  }

  /** A session's stored events, perhaps of one type. */
  async events(session: string, type?: string): Promise<Json[]> {
    const events: Json[] = [];
    for (let after: string | null = '0'; after !== null;) {
      const page: Json = await this.get(`/v1/sessions/${session}/events?limit=500&after=${after}`);
      events.push(...page.data);
      after = page.next_cursor;
    }
    return events.filter((event) => type === undefined || event.type === type);
  }

  /** Opens an SSE stream: a POST if there is a body. */
  async stream(path: string, body?: object, headers: object = {}): Promise<Received> {
    const abort = new AbortController();
    const response = await this.send(
      body ? 'POST' : 'GET',
      path,
      body,
      { accept: 'text/event-stream', ...headers },
      abort.signal,
    );
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
    const received = new Received(() => abort.abort());
    const parser = createParser({ onEvent: ({ data }) => received.events.push(JSON.parse(data)) });
    const sink = new WritableStream({ write: (text: string) => parser.feed(text) });
    void response.body
      ?.pipeThrough(new TextDecoderStream())
      .pipeTo(sink)
      .catch(() => {})
      .finally(() => (received.ended = true));
    return received;
  }

  /** Opens /v1/ws and signs in with the first frame, as a browser does. */
  async socket(): Promise<Received & { send(frame: object): void }> {
    const socket = new WebSocket(`${this.url.replace('http', 'ws')}/v1/ws`);
    const send = (frame: object): void => socket.send(JSON.stringify(frame));
    const received = Object.assign(new Received(() => socket.close()), { send });
    socket.addEventListener('message', ({ data }) => received.events.push(JSON.parse(data)));
    socket.addEventListener('close', () => (received.ended = true));
    await once(socket, 'open');
    send({ type: 'auth', key: this.key, user: this.user });
    return received;
  }

  private async succeed(method: string, path: string, body?: unknown, headers?: object): Promise<Json> {
    const answer = await this.request(method, path, body, headers);
    if (answer.status < 300) return answer.body;
    throw new Error(`${method} ${path} answered ${answer.status}: ${JSON.stringify(answer.body)}`);
  }
}
