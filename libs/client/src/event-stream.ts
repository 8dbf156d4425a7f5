import { type Failure, type SessionEvent, TenonError } from '@tenon/contracts';
import { createParser, type EventSourceMessage } from 'eventsource-parser';

/** Three of the gateway's heartbeats. A connection that died while a laptop slept shows no other sign. */
const silenceMs = 45_000;

/** The events of one connection. It ends quietly when that breaks, and throws the error that the gateway ends it with. */
export async function* readEvents(response: Response, signal?: AbortSignal): AsyncGenerator<SessionEvent> {
  // A reader, since Safari cannot iterate a stream.
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  if (!reader) return;
  const hangUp = (): void => void reader.cancel().catch(() => {});
  const messages: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (message) => messages.push(message) });
  try {
    for (;;) {
      const silence = setTimeout(hangUp, silenceMs);
      const chunk = await reader.read().catch(() => undefined);
      clearTimeout(silence);
      signal?.throwIfAborted();
      if (chunk?.value === undefined) return;
      parser.feed(chunk.value);
      for (const { event, data } of messages.splice(0)) {
        if (event === 'error') throw TenonError.from((JSON.parse(data) as { error: Failure }).error);
        yield JSON.parse(data) as SessionEvent;
      }
    }
  } finally {
    hangUp();
  }
}
