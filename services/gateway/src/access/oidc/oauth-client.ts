import {
  DeviceSignIn,
  type IssuerSettings,
  type OutputOf,
  type finishSignIn,
  type SignInGrant,
  TenonError,
} from '@tenon/contracts';
import { z } from 'zod';
import type { Discovery, Issuer } from './issuer.ts';

const usefulScopes = ['profile', 'email', 'groups', 'offline_access'];

const Refusal = z.object({ error: z.string(), error_description: z.string().optional() });

const Tokens = z.object({
  id_token: z.string().optional(),
  access_token: z.string(),
  refresh_token: z.string().optional(),
});

/** Tenon as the issuer's client, on behalf of a browser or a terminal that holds no secret. */
export class OauthClient {
  constructor(
    readonly issuer: Issuer,
    private readonly discovery: Discovery,
    private readonly settings: IssuerSettings & { client_id: string },
  ) {}

  get hasDeviceFlow(): boolean {
    return this.discovery.device_authorization_endpoint !== undefined;
  }

  get authorizationUrl(): string | null {
    const url = URL.parse(this.discovery.authorization_endpoint ?? '');
    url?.searchParams.set('response_type', 'code');
    url?.searchParams.set('client_id', this.settings.client_id);
    url?.searchParams.set('scope', this.scope);
    return url?.href ?? null;
  }

  async startDevice(): Promise<DeviceSignIn> {
    const answer = await this.post('device_authorization_endpoint', { scope: this.scope });
    refuseWith(Refusal.safeParse(answer).data);
    return this.issuer.read(DeviceSignIn, answer);
  }

  async exchange(grant: SignInGrant): Promise<OutputOf<typeof finishSignIn>> {
    const answer = await this.post('token_endpoint', formOf(grant));
    const refusal = Refusal.safeParse(answer).data;
    if (refusal?.error === 'authorization_pending') return { status: 'pending' };
    if (refusal?.error === 'slow_down') return { status: 'slow_down' };
    refuseWith(refusal);

    const { id_token, access_token, refresh_token } = this.issuer.read(Tokens, answer);
    const check = async (token: string): Promise<{ token: string; expires_at: string }> => {
      const { exp } = await this.issuer.verify(token, this.settings);
      return { token, expires_at: new Date(exp * 1000).toISOString() };
    };
    // With an audience other than the client, or after some issuers' refresh, only the access token will do.
    const usable = await check(id_token ?? access_token).catch((error: unknown) =>
      check(access_token).catch(() => Promise.reject(error)),
    );
    // An issuer that does not rotate refresh tokens may not repeat the one that it was given.
    const kept = grant.grant === 'refresh' ? grant.refresh_token : null;
    return { status: 'signed_in', ...usable, refresh_token: refresh_token ?? kept };
  }

  /** Some issuers refuse a scope that they do not know. */
  private get scope(): string {
    const { scopes_supported = ['profile', 'email'] } = this.discovery;
    const scopes = this.settings.scopes ?? usefulScopes.filter((scope) => scopes_supported.includes(scope));
    return [...new Set(['openid', ...scopes])].join(' ');
  }

  private post(
    endpoint: 'token_endpoint' | 'device_authorization_endpoint',
    fields: Record<string, string>,
  ): Promise<unknown> {
    const url = this.discovery[endpoint];
    if (!url) throw new TenonError('invalid_request', `The issuer has no ${endpoint}. Use a key.`);
    const { client_id, client_secret } = this.settings;
    const form = new URLSearchParams({ ...fields, client_id });
    const headers: Record<string, string> = {
      accept: 'application/json',
      'content-type': 'application/x-www-form-urlencoded',
    };
    if (client_secret && this.discovery.token_endpoint_auth_methods_supported.includes('client_secret_basic'))
      headers.authorization = `Basic ${btoa([client_id, client_secret].map(encodeURIComponent).join(':'))}`;
    else if (client_secret) form.set('client_secret', client_secret);
    return this.issuer.request(url, { method: 'POST', body: form.toString(), headers });
  }
}

function formOf({ tenant: _tenant, grant, ...fields }: SignInGrant): Record<string, string> {
  const types = {
    code: 'authorization_code',
    device: 'urn:ietf:params:oauth:grant-type:device_code',
    refresh: 'refresh_token',
  };
  return { grant_type: types[grant], ...fields };
}

function refuseWith(refusal: z.infer<typeof Refusal> | undefined): void {
  if (!refusal) return;
  const { error, error_description = error } = refusal;
  throw new TenonError('unauthenticated', `The issuer refused the sign-in: ${error_description}`, { error });
}
