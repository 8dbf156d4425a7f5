import { StringDecoder } from 'node:string_decoder';
import { messageOf, TenonError } from '@tenon/contracts';
import { createParser } from 'eventsource-parser';
import type { Dispatcher } from 'undici';
import type { ProviderRequest } from '../protocols/protocol.ts';
import { ProviderFailure } from '../protocols/provider-failure.ts';

/** Keep-alive comments do not count as progress. */
const silenceMs = 600_000;
const maxStreamBytes = 128 * 1024 * 1024;
const maxErrorBytes = 64 * 1024;

/** Sends one request and hands on the data of each server-sent event. Redirects are not followed. */
export async function streamEvents(
  dispatcher: Dispatcher,
  { url, headers, body }: ProviderRequest,
  signal: AbortSignal,
  onData: (data: string) => void,
): Promise<void> {
  const silence = new AbortController();
  const timer = setTimeout(() => silence.abort(new ProviderFailure('no answer for ten minutes')), silenceMs);
  try {
    const response = await dispatcher.request({
      origin: url.origin,
      path: url.pathname + url.search,
      method: 'POST',
      headers: { 'content-type': 'application/json', accept: 'text/event-stream', ...headers },
      body: JSON.stringify(body),
      signal: AbortSignal.any([signal, silence.signal]),
    });
    const type = String(response.headers['content-type']);
    if (response.statusCode !== 200 || /json|html/.test(type)) {
      let text = '';
      await read(response.body, (piece) => (text += piece).length < maxErrorBytes);
      throw ProviderFailure.fromResponse(response.statusCode, response.headers, text);
    }

    const parser = createParser({
      onEvent: ({ data }) => {
        timer.refresh();
        if (data) onData(data);
      },
    });
    let length = 0;
    await read(response.body, (piece) => {
      parser.feed(piece);
      return (length += piece.length) < maxStreamBytes;
    });
  } catch (error) {
    signal.throwIfAborted();
    throw error instanceof ProviderFailure || error instanceof TenonError
      ? error
      : new ProviderFailure(messageOf(error));
  } finally {
    clearTimeout(timer);
  }
}

/** Reads until the body ends or `take` returns false. */
async function read(body: AsyncIterable<Uint8Array>, take: (text: string) => boolean): Promise<void> {
  const decoder = new StringDecoder();
  for await (const bytes of body) if (!take(decoder.write(bytes))) return;
}
