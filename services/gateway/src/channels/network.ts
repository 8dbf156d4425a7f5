import { messageOf, TenonError } from '@tenon/contracts';
import { type Egress, hostAndPort, readBody } from '@tenon/egress';
import type { Dispatcher, RequestInit } from 'undici';

const MiB = 1024 * 1024;

/** A line's only way out. Every address, whoever supplied it, is judged by the tenant's egress guard. */
export class Network {
  constructor(
    private readonly egress: Egress,
    private readonly allow: readonly string[],
  ) {}

  /** For a WebSocket. */
  get dispatcher(): Dispatcher {
    return this.egress.dispatcher(this.allow);
  }

  /** A WebSocket's error never names its cause, so this asks the guard for its own. */
  async checkSocket(url: string): Promise<void> {
    const { host, port } = hostAndPort(new URL(url.replace(/^ws/, 'http')));
    await this.egress.judgeProxied(this.allow, host, port);
  }

  /** The answer has been read whole, within the limit. */
  async fetch(url: string | URL, init: RequestInit = {}, mostBytes: number = 8 * MiB): Promise<Response> {
    try {
      const signal = init.signal ?? AbortSignal.timeout(30_000);
      const response = await this.egress.fetch(this.allow, url, { ...init, signal });
      const body = await readBody(response, mostBytes);
      if (!body) throw new TenonError('too_large', `It is larger than ${mostBytes / MiB} MiB.`);
      const { status, headers } = response;
      return new Response(body.length > 0 ? body : null, { status, headers: [...headers] });
    } catch (error) {
      if (error instanceof TenonError) throw error;
      throw new TenonError(
        'unavailable',
        `${URL.parse(String(url))?.host} did not answer: ${messageOf(error)}`,
      );
    }
  }

  async bytes(url: string | URL, init?: RequestInit, mostBytes?: number): Promise<Buffer> {
    const response = await this.fetch(url, init, mostBytes);
    if (!response.ok)
      throw statusError(response.status, `${URL.parse(String(url))?.host} answered ${response.status}.`);
    return Buffer.from(await response.arrayBuffer());
  }
}

export function statusError(status: number, message: string): TenonError {
  if (status === 429) return new TenonError('rate_limited', message, { retry_after: 1 });
  return new TenonError(status >= 500 ? 'unavailable' : 'provider_error', message);
}
