import { messageOf, TenonError } from '@tenon/contracts';
import type { Egress } from '@tenon/egress';
import { version } from '@tenon/runtime';

const maxMegabytes = 10;
const timeLimitSeconds = 30;

export interface Download {
  /** After any redirects. */
  url: string;
  media_type: string;
  bytes: Buffer;
}

export interface WebRequest {
  url: string | URL;
  headers?: Record<string, string>;
  /** Sent as JSON, in a POST. */
  body?: object;
  redirect?: 'follow' | 'error';
}

/** The limit counts bytes after decompression. */
export async function download(
  egress: Egress,
  allow: string[],
  request: WebRequest,
  signal: AbortSignal,
): Promise<Download> {
  const { url, headers, body, redirect } = request;
  const { host } = new URL(url);
  const tooSlow = AbortSignal.timeout(timeLimitSeconds * 1000);
  try {
    const response = await egress.fetch(allow, url, {
      redirect,
      headers: {
        'user-agent': `Tenon/${version}`,
        ...(body && { 'content-type': 'application/json' }),
        ...headers,
      },
      signal: AbortSignal.any([signal, tooSlow]),
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    });
    const pieces: Uint8Array[] = [];
    let size = 0;
    for await (const piece of response.body ?? []) {
      pieces.push(piece as Uint8Array);
      size += (piece as Uint8Array).length;
      if (size > maxMegabytes * 1024 * 1024)
        throw new TenonError('too_large', `${host} sent more than ${maxMegabytes} MiB.`);
    }
    if (!response.ok) throw new TenonError('tool_failed', `${host} answered HTTP ${response.status}.`);
    return {
      url: response.url,
      media_type: response.headers.get('content-type') ?? 'text/plain',
      bytes: Buffer.concat(pieces),
    };
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof TenonError) throw error;
    const cause = tooSlow.aborted ? `it took more than ${timeLimitSeconds} s` : messageOf(error);
    throw new TenonError('tool_failed', `${host} could not be read: ${cause}.`);
  }
}
