import type { McpRemote, McpTarget } from '@tenon/contracts';
import type { Egress } from '@tenon/egress';
import type { RequestInit as EgressInit } from 'undici';
import { HttpRefusal, streamBroke } from '../connections/faults.ts';

export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

export const maxMessageBytes = 32 * 1024 * 1024;

/**
 * The fetch of a remote server's transport: through the egress guard, with its headers and current token.
 * `refuses` picks the answers that are thrown, so that a request's error is about that request and no other.
 */
export function guardedFetch(
  egress: Egress,
  target: () => McpTarget,
  refuses: (status: number, method: string) => boolean,
): Fetch {
  return async (url, init = {}) => {
    const { server, egress_allow, oauth } = target();
    const headers = new Headers((server as McpRemote).headers);
    for (const [name, value] of new Headers(init.headers)) headers.set(name, value);
    if (oauth) headers.set('authorization', `Bearer ${oauth.token}`);
    // The SDKs follow a redirect themselves, and only within the origin, so the headers go nowhere else.
    const request = { ...init, headers: [...headers], redirect: 'manual' } as EgressInit;
    const response = await egress.fetch(egress_allow, url, request);

    const { status, statusText } = response;
    const isStream = response.headers.get('content-type')?.includes('text/event-stream') ?? false;
    const source = response.body as ReadableStream<Uint8Array> | null;
    const body = source && watched(source, isStream, isStream && response.ok ? init.body : undefined);
    const answer = new Response(body, { status, statusText, headers: [...response.headers] });
    if (status < 400 || !refuses(status, init.method ?? 'GET')) return answer;
    const text = await answer.text().catch(() => '');
    // A cut could leave half a secret, which redaction would miss.
    const said = text.length > 1000 || text.trimStart().startsWith('<') ? '' : text.trim();
    // Legacy SSE names its session in the URL that it posts to.
    const namedSession =
      headers.has('mcp-session-id') || String(url) !== new URL((server as McpRemote).url).href;
    throw new HttpRefusal(status, said, answer.headers.get('www-authenticate'), namedSession);
  };
}

/**
 * Bounds the size of a message. And when a request's stream ends and cannot be resumed, adds an error as its
 * answer: the SDK would wait out the timeout. If the true answer came first, the SDK drops this one.
 */
function watched(
  source: ReadableStream<Uint8Array>,
  isStream: boolean,
  sent: unknown,
): ReadableStream<Uint8Array> {
  const reader = source.getReader();
  let bytes = 0;
  let resumable = false;
  const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    let cause = 'its stream ended before the answer';
    try {
      const { value } = await reader.read();
      if (value) {
        const chunk = Buffer.from(value.buffer, value.byteOffset, value.length);
        const endsEvent = isStream && (chunk.includes('\n\n') || chunk.includes('\r\n\r\n'));
        resumable ||= chunk.includes('\nid:') || chunk.indexOf('id:') === 0;
        bytes = (endsEvent ? 0 : bytes) + chunk.length;
        if (bytes <= maxMessageBytes) return controller.enqueue(value);
        resumable = false;
        await reader.cancel();
        throw new Error((cause = 'its answer is larger than 32 MiB'));
      }
    } catch (error) {
      if (typeof sent !== 'string' || resumable) return controller.error(error);
    }
    if (typeof sent === 'string' && !resumable) {
      const { id } = JSON.parse(sent) as { id?: unknown };
      const answer = { jsonrpc: '2.0', id, error: { code: streamBroke, message: cause } };
      controller.enqueue(Buffer.from(`\n\ndata: ${JSON.stringify(answer)}\n\n`));
    }
    controller.close();
  };
  return new ReadableStream({ pull, cancel: (reason) => reader.cancel(reason) });
}
