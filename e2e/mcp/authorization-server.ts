import { hash, randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Json } from '@tenon/testing';
import type { RemoteServer } from './remote-server.ts';
import { listen } from './world.ts';

/** A strict OAuth server for one MCP server. It checks PKCE, and a refresh token is good for one use. */
export class AuthorizationServer {
  /** Access tokens, with the account that each is of. */
  readonly access = new Map<string, string>();
  readonly renewals = new Map<string, string>();
  readonly issued: string[] = [];
  refreshes: number = 0;
  lifetime: number = 3600;
  /** Holds back the answer to a refresh. */
  beforeRefresh?: () => Promise<unknown>;
  private url = '';
  private readonly codes = new Map<string, Json>();
  private readonly clients = new Map<string, string[]>();

  constructor(private readonly resource: string) {}

  static async protect(remote: RemoteServer): Promise<AuthorizationServer> {
    const server: AuthorizationServer = new AuthorizationServer(remote.url);
    server.url = await listen((request, response) => void server.serve(request, response));
    remote.intercept = (request, response) => {
      if (server.accountOf(request.headers.authorization)) return false;
      const challenge = `Bearer resource_metadata="${server.url}/resource", scope="mail"`;
      response.writeHead(401, { 'www-authenticate': challenge }).end();
      return true;
    };
    return server;
  }

  accountOf(header: unknown): string | undefined {
    return this.access.get(String(header).replace('Bearer ', ''));
  }

  /** What a person does in the browser. Returns the address that they are sent back to. */
  consent(authorizationUrl: string, account: string): URL {
    const asked: Json = Object.fromEntries(new URL(authorizationUrl).searchParams);
    const isValid =
      asked.code_challenge_method === 'S256' && asked.resource === this.resource && asked.scope === 'mail';
    if (!isValid || !this.clients.get(asked.client_id)?.includes(asked.redirect_uri))
      throw new Error(authorizationUrl);
    const code = randomUUID();
    this.codes.set(code, { ...asked, account });
    return new URL(`${asked.redirect_uri}?${new URLSearchParams({ code, state: asked.state }).toString()}`);
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const answer = await this.answer(request.url, await text(request));
    response.writeHead(answer ? 200 : 400, { 'content-type': 'application/json' });
    response.end(JSON.stringify(answer ?? { error: 'invalid_grant' }));
  }

  private async answer(path: string | undefined, body: string): Promise<object | undefined> {
    const { url, resource } = this;
    if (path === '/resource') return { resource, authorization_servers: [url] };
    if (path === '/token') return this.token(Object.fromEntries(new URLSearchParams(body)));
    if (path === '/register') {
      const client = { ...JSON.parse(body), client_id: randomUUID() };
      this.clients.set(client.client_id, client.redirect_uris);
      return client;
    }
    return {
      issuer: url,
      authorization_endpoint: `${url}/authorize`,
      token_endpoint: `${url}/token`,
      registration_endpoint: `${url}/register`,
      response_types_supported: ['code'],
      code_challenge_methods_supported: ['S256'],
    };
  }

  private async token(form: Json): Promise<object | undefined> {
    const asked = this.codes.get(form.code);
    const isProven =
      asked?.code_challenge === hash('sha256', form.code_verifier ?? '', 'base64url') &&
      ['redirect_uri', 'client_id', 'resource'].every((field) => asked[field] === form[field]);
    const account = isProven ? asked.account : this.renewals.get(form.refresh_token);
    this.codes.delete(form.code);
    this.renewals.delete(form.refresh_token);
    if (form.grant_type === 'refresh_token') {
      this.refreshes++;
      await this.beforeRefresh?.();
    }
    if (!account) return undefined;
    const [access_token, refresh_token] = [randomUUID(), randomUUID()];
    this.access.set(access_token, account);
    this.renewals.set(refresh_token, account);
    this.issued.push(access_token, refresh_token);
    return { access_token, refresh_token, token_type: 'Bearer', expires_in: this.lifetime };
  }
}
