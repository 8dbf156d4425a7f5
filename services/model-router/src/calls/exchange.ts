import { StringDecoder } from 'node:string_decoder';
import { messageOf, type ProviderSpec, TenonError } from '@tenon/contracts';
import { neverSent } from '@tenon/egress';
import { createParser } from 'eventsource-parser';
import type { Dispatcher } from 'undici';
import { ProviderFailure } from '../protocols/provider-failure.ts';
import type { Target } from '../providers/catalogue.ts';
import type { Errand } from './call.ts';

const maxAnswerBytes = 128 * 1024 * 1024;
const maxErrorBytes = 64 * 1024;
const minutes = 60_000;

export type Timeouts = Required<NonNullable<ProviderSpec['timeouts']>>;

/** Long, since a local model can take minutes to load, and some providers queue for ten. */
export function timeoutsOf({ provider, spec }: Target): Timeouts {
  const defaults = {
    first_token_ms: 15 * minutes,
    idle_ms: 10 * minutes,
    total_ms: 60 * minutes,
    queue_ms: 15 * minutes,
  };
  return { ...defaults, ...provider.timeouts, ...spec.timeouts };
}

/** Aborts an attempt at its deadlines. Only output is progress: keep-alive comments and pings are not. */
export class Deadlines {
  private silence: NodeJS.Timeout;
  private readonly total: NodeJS.Timeout;
  private begun = false;

  constructor(
    private readonly attempt: AbortController,
    private readonly timeouts: Timeouts,
    endsAt: number,
  ) {
    this.silence = this.failAfter(timeouts.first_token_ms, 'no first token within', 'first_token_ms');
    this.total = this.failAfter(endsAt - Date.now(), 'no whole answer within', 'total_ms');
  }

  progress(): void {
    if (this.begun) return void this.silence.refresh();
    this.begun = true;
    clearTimeout(this.silence);
    this.silence = this.failAfter(this.timeouts.idle_ms, 'a stream that stalled for', 'idle_ms');
  }

  clear(): void {
    clearTimeout(this.silence);
    clearTimeout(this.total);
  }

  private failAfter(ms: number, what: string, limit: keyof Timeouts): NodeJS.Timeout {
    const fail = (): void => {
      const message = `${what} ${this.timeouts[limit]} ms (timeouts.${limit})`;
      this.attempt.abort(new ProviderFailure(message, { retryable: limit !== 'total_ms' }));
    };
    return setTimeout(fail, Math.max(ms, 1));
  }
}

/** Sends one request and hands on its answer. Redirects are not followed. */
export async function exchange(
  dispatcher: Dispatcher,
  { url, headers, json, streams }: Errand,
  signal: AbortSignal,
  onData: (data: string) => void,
): Promise<void> {
  try {
    const response = await dispatcher.request({
      origin: url.origin,
      path: url.pathname + url.search,
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        accept: streams ? 'text/event-stream' : 'application/json',
        ...headers,
      },
      body: json,
      signal,
    });
    const failed =
      response.statusCode !== 200 || (streams && /json|html/.test(String(response.headers['content-type'])));
    if (failed || !streams) {
      let text = '';
      await read(response.body, failed ? maxErrorBytes : maxAnswerBytes, (piece) => (text += piece));
      if (failed) throw ProviderFailure.fromResponse(response.statusCode, response.headers, text);
      return onData(text);
    }
    const parser = createParser({ onEvent: ({ data }) => data && onData(data) });
    await read(response.body, maxAnswerBytes, (piece) => parser.feed(piece));
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof ProviderFailure || error instanceof TenonError) throw error;
    const speaksNoTls = (error as NodeJS.ErrnoException).code === 'ERR_SSL_WRONG_VERSION_NUMBER';
    throw new ProviderFailure(messageOf(error), { refused: speaksNoTls || neverSent(error) });
  }
}

async function read(
  body: AsyncIterable<Uint8Array>,
  most: number,
  take: (text: string) => unknown,
): Promise<void> {
  const decoder = new StringDecoder();
  let length = 0;
  for await (const bytes of body) {
    take(decoder.write(bytes));
    if ((length += bytes.length) > most) return;
  }
}
