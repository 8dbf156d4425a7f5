import { createHash, generateKeyPairSync, type KeyObject, sign } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { randomToken, type Variables } from '@tenon/runtime';
import type Provider from 'oidc-provider';
import type { Configuration } from 'oidc-provider';
import type { Json } from './json.ts';

/** Each person's claims, by subject. A test may change them between sign-ins. */
export type People = Record<string, { groups?: string[]; [claim: string]: unknown }>;

const client = { client_id: 'tenon', client_secret: 'the-client-secret' };
const redirect_uri = 'http://127.0.0.1/signed-in';

/** The library's own pages load a font from the web. */
const page = (body: string): string =>
  `<!doctype html><html lang="en"><title>Issuer</title><main>${body}</main></html>`;

/** `oidc-provider` on a loopback port, with the code flow (PKCE required), the device flow and refresh tokens. */
export class TestIssuer {
  /** For ID tokens issued from now on. */
  tokenSeconds: number = 3600;
  /** The path of every request so far. */
  readonly requests: string[] = [];
  readonly host: string;
  readonly url: string;
  private provider!: Provider;
  private signing!: { kid: string; key: KeyObject };

  private constructor(
    private readonly server: Server,
    readonly people: People,
  ) {
    this.host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
    this.url = `http://${this.host}`;
    server.on('request', (request, response) => void this.serve(request, response));
  }

  static async start(people: People): Promise<TestIssuer> {
    const server = createServer().listen(0, '127.0.0.1');
    await once(server, 'listening');
    const issuer = new TestIssuer(server, people);
    await issuer.rotateKey();
    return issuer;
  }

  /** Makes it the platform's issuer. */
  get variables(): Variables {
    return {
      TENON_OIDC_ISSUER: this.url,
      TENON_OIDC_CLIENT_ID: client.client_id,
      TENON_OIDC_CLIENT_SECRET: client.client_secret,
      TENON_OIDC_ADMIN_GROUPS: 'platform-admins',
    };
  }

  /** A tenant that has it as its own issuer, through a public client. */
  tenantSpec(oidc: object = {}): { egress_allow: string[]; oidc: object } {
    return { egress_allow: [this.host], oidc: { issuer: this.url, client_id: 'tenon-public', ...oidc } };
  }

  /** Signs with a new key from now on, and withdraws the old one. */
  async rotateKey(): Promise<void> {
    const { default: Provider } = await import('oidc-provider');
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    this.signing = { kid: randomToken(), key: privateKey };
    this.provider = new Provider(this.url, this.configuration());
    this.provider.Client.prototype.redirectUriAllowed = (uri) =>
      ['127.0.0.1', 'localhost'].includes(URL.parse(uri)?.hostname ?? '');
  }

  /** An ID token from the code flow. `tenon` is the platform's client, and `tenon-public` a tenant's. */
  async token(person: string, client_id: string = client.client_id): Promise<string> {
    const code_verifier = randomToken();
    const query = new URLSearchParams({
      client_id,
      redirect_uri,
      response_type: 'code',
      scope: 'openid email groups',
      code_challenge: createHash('sha256').update(code_verifier).digest('base64url'),
      code_challenge_method: 'S256',
    });
    const code =
      (await this.visit(`${this.url}/auth?${query.toString()}`, person)).searchParams.get('code') ?? '';
    const credentials = client_id === client.client_id ? client : { client_id };
    const grant = { grant_type: 'authorization_code', code, code_verifier, redirect_uri, ...credentials };
    const response = await fetch(`${this.url}/token`, { method: 'POST', body: new URLSearchParams(grant) });
    const answer: Json = await response.json();
    if (!response.ok) throw new Error(JSON.stringify(answer));
    return answer.id_token;
  }

  /** A token under the issuer's real key, with claims that its flows would not give. */
  signed(claims: object): string {
    const { kid, key } = this.signing;
    const standard = { iss: this.url, aud: client.client_id, exp: Math.ceil(Date.now() / 1000) + 3600 };
    const text = [
      { alg: 'RS256', kid },
      { ...standard, ...claims },
    ]
      .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
      .join('.');
    return `${text}.${sign('sha256', Buffer.from(text), key).toString('base64url')}`;
  }

  /** Does what a person would with an authorization or device URL. Returns the address that they end at. */
  async visit(start: string, person: string): Promise<URL> {
    const cookies = new Map<string, string>();
    let url = new URL(start);
    let body: URLSearchParams | undefined;
    while (url.origin === this.url) {
      if (url.pathname === '/choose') url.searchParams.set('person', person);
      const headers = { cookie: [...cookies.values()].join('; ') };
      const response = await fetch(url, { method: body ? 'POST' : 'GET', body, headers, redirect: 'manual' });
      for (const [cookie = ''] of response.headers.getSetCookie().map((line) => line.split(';')))
        cookies.set(cookie.split('=')[0] ?? '', cookie);
      const html = await response.text();
      if (response.status >= 400) throw new Error(`The issuer answered ${response.status}: ${html}`);

      const next = response.headers.get('location') ?? /<form[^>]* action="([^"]+)"/.exec(html)?.[1];
      if (!next) break;
      const fields = [...html.matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g)];
      body = fields[0] && new URLSearchParams(Object.fromEntries(fields.map(([, ...field]) => field)));
      url = new URL(next, url);
    }
    return url;
  }

  close(): void {
    this.server.close();
    this.server.closeAllConnections();
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { pathname, searchParams } = new URL(request.url ?? '', this.url);
    this.requests.push(pathname);
    if (pathname !== '/choose') return this.provider.callback()(request, response);

    const accountId = searchParams.get('person');
    if (accountId === null) {
      const buttons = Object.keys(this.people).map(
        (id) => `<button name="person" value="${id}">${id}</button>`,
      );
      response.setHeader('content-type', 'text/html').end(page(`<form>${buttons.join('')}</form>`));
      return;
    }
    const { params } = await this.provider.interactionDetails(request, response);
    const grant = new this.provider.Grant({ accountId, clientId: String(params.client_id) });
    grant.addOIDCScope(String(params.scope));
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return this.provider.interactionFinished(request, response, result);
  }

  private configuration(): Configuration {
    const flows = {
      redirect_uris: [redirect_uri],
      grant_types: ['authorization_code', 'refresh_token', 'urn:ietf:params:oauth:grant-type:device_code'],
    };
    const hour = 3600;
    return {
      clients: [
        { ...flows, ...client },
        { ...flows, client_id: 'tenon-public', token_endpoint_auth_method: 'none' },
      ],
      jwks: { keys: [{ ...this.signing.key.export({ format: 'jwk' }), kid: this.signing.kid }] },
      cookies: { keys: [randomToken()] },
      claims: { email: ['email', 'email_verified'], profile: ['name'], groups: ['groups'] },
      conformIdTokenClaims: false,
      findAccount: (_context, sub) => ({
        accountId: sub,
        claims: () => ({ sub, email: `${sub}@example.com`, email_verified: true, ...this.people[sub] }),
      }),
      interactions: { url: () => '/choose' },
      issueRefreshToken: () => true,
      expiresWithSession: () => false,
      pkce: { required: () => true },
      ttl: {
        IdToken: () => this.tokenSeconds,
        AccessToken: hour,
        DeviceCode: hour,
        Grant: hour,
        Interaction: hour,
        RefreshToken: hour,
        Session: hour,
      },
      renderError: (context, error) => void (context.body = JSON.stringify(error)),
      features: {
        devInteractions: { enabled: false },
        deviceFlow: {
          enabled: true,
          userCodeInputSource: (context, form) => void (context.body = page(form)),
          userCodeConfirmSource: (context, form) =>
            void (context.body = page(`${form}<button form="op.deviceConfirmForm">Continue</button>`)),
          successSource: (context) => void (context.body = page('You are signed in.')),
        },
      },
    };
  }
}
