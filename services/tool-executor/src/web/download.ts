import { messageOf, TenonError } from '@tenon/contracts';
import { type Egress, readBody } from '@tenon/egress';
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
    const bytes = await readBody(response, maxMegabytes * 2 ** 20);
    if (!bytes) throw new TenonError('too_large', `${host} sent more than ${maxMegabytes} MiB.`);
    if (!response.ok) throw new TenonError('tool_failed', `${host} answered HTTP ${response.status}.`);
    return {
      url: response.url,
      media_type: response.headers.get('content-type') ?? 'text/plain',
      bytes,
    };
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof TenonError) throw error;
    const cause = tooSlow.aborted ? `it took more than ${timeLimitSeconds} s` : messageOf(error);
    throw new TenonError('tool_failed', `${host} could not be read: ${cause}.`);
  }
}
