import { type DingTalkSettings, hasCode, TenonError } from '@tenon/contracts';
import { FormData, type RequestInit } from 'undici';
import { z } from 'zod';
import { type Network, statusError } from '../network.ts';

const Refusal = z.object({
  code: z.coerce.string().optional(),
  message: z.string().optional(),
  errcode: z.number().default(0),
  errmsg: z.string().optional(),
});

/** DingTalk says so with a 403, a 400 or a 200, never with a 429. */
const tooFast = /QpsLimit|too\.?fast|^900(02|18)$/i;
const staleToken = /^(InvalidAuthentication|40014|42001)$/;

/** DingTalk's server API, with the access token that it needs. Its Stream SDK does not cover this. */
export class DingTalkApi {
  private token?: Promise<string>;
  private tokenExpiresAt = 0;

  constructor(
    private readonly settings: DingTalkSettings,
    private readonly network: Network,
  ) {}

  call<Answer>(
    method: 'POST' | 'PUT',
    path: string,
    body: object,
    schema: z.ZodType<Answer>,
  ): Promise<Answer> {
    return this.withToken((token) =>
      this.json(method, path, body, schema, { 'x-acs-dingtalk-access-token': token }),
    );
  }

  /** Returns the media id. Only the older API takes uploads. */
  async upload(type: 'image' | 'file', name: string, bytes: Buffer): Promise<string> {
    const body = new FormData();
    body.set('media', new Blob([new Uint8Array(bytes)]), name);
    const { media_id } = await this.withToken((access_token) => {
      const url = `${withoutSlash(this.settings.media_url)}/media/upload?${new URLSearchParams({ access_token, type }).toString()}`;
      return this.request(url, { method: 'POST', body }, z.object({ media_id: z.string() }));
    });
    return media_id;
  }

  /** The address of a stream. Its ticket is good for one connection. */
  async openStream(registration: object): Promise<string> {
    const Opened = z.object({ endpoint: z.url({ protocol: /^wss?$/ }), ticket: z.string() });
    const { endpoint, ticket } = await this.json(
      'POST',
      '/v1.0/gateway/connections/open',
      registration,
      Opened,
    );
    return `${endpoint}?ticket=${encodeURIComponent(ticket)}`;
  }

  private async withToken<Answer>(work: (token: string) => Promise<Answer>): Promise<Answer> {
    try {
      return await work(await this.currentToken());
    } catch (error) {
      if (!hasCode(error, 'provider_error') || !staleToken.test(String(error.details?.reason))) throw error;
      this.tokenExpiresAt = 0;
      return work(await this.currentToken());
    }
  }

  private currentToken(): Promise<string> {
    if (this.token && Date.now() < this.tokenExpiresAt) return this.token;
    const { client_id: appKey, client_secret } = this.settings;
    const Token = z.object({ accessToken: z.string(), expireIn: z.number() });
    this.tokenExpiresAt = Infinity;
    this.token = this.json(
      'POST',
      '/v1.0/oauth2/accessToken',
      { appKey, appSecret: client_secret.trim() },
      Token,
    ).then(
      ({ accessToken, expireIn }) => {
        this.tokenExpiresAt = Date.now() + expireIn * 900;
        return accessToken;
      },
      (error: unknown) => {
        this.tokenExpiresAt = 0;
        throw error;
      },
    );
    return this.token;
  }

  private json<Answer>(
    method: string,
    path: string,
    body: object,
    schema: z.ZodType<Answer>,
    headers: Record<string, string> = {},
  ): Promise<Answer> {
    const init = {
      method,
      body: JSON.stringify(body),
      // Without `accept`, some of its routes answer in XML.
      headers: { ...headers, accept: 'application/json', 'content-type': 'application/json' },
      signal: AbortSignal.timeout(15_000),
    };
    return this.request(withoutSlash(this.settings.api_url) + path, init, schema);
  }

  private async request<Answer>(url: string, init: RequestInit, schema: z.ZodType<Answer>): Promise<Answer> {
    const response = await this.network.fetch(url, { ...init, redirect: 'manual' });
    const body: unknown = await response.json().catch(() => ({}));
    const { code, message, errcode = 0, errmsg } = Refusal.safeParse(body).data ?? {};
    const answer = response.ok && errcode === 0 ? schema.safeParse(body) : undefined;
    if (answer?.success) return answer.data;

    const reason = code ?? String(errcode || response.status);
    const said = `DingTalk answered ${reason}: ${(message ?? errmsg ?? 'not what was expected').slice(0, 300)}`;
    const { code: kind, details } = statusError(tooFast.test(reason) ? 429 : response.status, said);
    throw new TenonError(kind, said, { ...details, reason });
  }
}

function withoutSlash(url: string): string {
  return url.replace(/\/$/, '');
}
