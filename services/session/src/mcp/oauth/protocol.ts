import {
  discoverOAuthServerInfo,
  exchangeAuthorization,
  refreshAuthorization,
  registerClient,
  startAuthorization,
} from '@modelcontextprotocol/sdk/client/auth.js';
import { InvalidClientError, InvalidGrantError } from '@modelcontextprotocol/sdk/server/auth/errors.js';
import { checkResourceAllowed } from '@modelcontextprotocol/sdk/shared/auth-utils.js';
import type {
  AuthorizationServerMetadata,
  OAuthClientInformationMixed,
  OAuthTokens,
} from '@modelcontextprotocol/sdk/shared/auth.js';
import type { FetchLike } from '@modelcontextprotocol/sdk/shared/transport.js';
import {
  HttpUrl,
  type McpChallenge,
  type McpServerSpec,
  messageOf,
  TenonError,
  truncate,
} from '@tenon/contracts';
import { type Egress, readBody } from '@tenon/egress';
import type { RequestInit as EgressInit } from 'undici';

export type { OAuthTokens };

/** Where tokens come from, and as whom Tenon asks for them. */
export interface Authority {
  url: string;
  metadata?: AuthorizationServerMetadata;
  clientInformation: OAuthClientInformationMixed;
  resource: string;
}

interface Beginning {
  serverUrl: string;
  oauth: NonNullable<McpServerSpec['oauth']>;
  challenge: McpChallenge;
  /** What the user has allowed before, which a step up must not lose. */
  granted?: string;
  redirectUri: string;
  state: string;
}

const maxAnswerBytes = 256 * 1024;

/** The steps of OAuth for one tenant, through the egress guard. Loaded at its first use, with the SDK. */
export class OAuthProtocol {
  constructor(
    private readonly egress: Egress,
    private readonly allow: readonly string[],
  ) {}

  async begin(
    beginning: Beginning,
  ): Promise<{ authority: Authority; url: string; verifier: string; scope?: string }> {
    const { serverUrl, oauth, challenge, granted, redirectUri, state } = beginning;
    const { fetchFn } = this;
    const resourceMetadataUrl = URL.parse(challenge.resource_metadata ?? '') ?? undefined;
    const found = await discoverOAuthServerInfo(serverUrl, { resourceMetadataUrl, fetchFn }).catch(refused);
    const { authorizationServerUrl: url, authorizationServerMetadata: metadata, resourceMetadata } = found;
    // The query may hold a secret, and the resource is shown to the user.
    const resource = resourceMetadata?.resource ?? serverUrl.replace(/[?#].*/s, '');
    if (!checkResourceAllowed({ requestedResource: serverUrl, configuredResource: resource }))
      refused(`the server asks for tokens that are meant for another, ${resource}.`);

    const wanted = [oauth.scope, challenge.scope].filter(Boolean);
    const base = wanted.length > 0 ? wanted : (resourceMetadata?.scopes_supported ?? []);
    const offline =
      base.length > 0 && metadata?.scopes_supported?.includes('offline_access') ? 'offline_access' : '';
    const scope =
      [...new Set([...base, granted, offline].join(' ').split(' ').filter(Boolean))].join(' ') || undefined;

    const clientId =
      oauth.client_id ?? (metadata?.client_id_metadata_document_supported && oauth.client_metadata_url);
    const clientMetadata = {
      client_name: 'Tenon',
      redirect_uris: [redirectUri],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
    };
    const clientInformation = clientId
      ? { client_id: clientId, client_secret: oauth.client_secret }
      : await registerClient(url, { metadata, clientMetadata, scope, fetchFn }).catch((error: unknown) =>
          refused(`${messageOf(error)}. Register Tenon by hand, and set oauth.client_id.`),
        );
    const authority = { url, metadata, clientInformation, resource };
    const started = await startAuthorization(url, {
      ...authority,
      redirectUrl: redirectUri,
      scope,
      state,
    }).catch(refused);
    if (!HttpUrl.safeParse(started.authorizationUrl.origin).success)
      refused('its sign-in page is not on the web.');
    return { authority, url: started.authorizationUrl.href, verifier: started.codeVerifier, scope };
  }

  exchange(
    authority: Authority,
    code: { authorizationCode: string; codeVerifier: string; redirectUri: string },
  ): Promise<OAuthTokens> {
    return exchangeAuthorization(authority.url, { ...authority, ...code, fetchFn: this.fetchFn }).catch(
      refused,
    );
  }

  /** Undefined if the grant has ended, so that the user must sign in again. */
  refresh(authority: Authority, refreshToken: string): Promise<OAuthTokens | undefined> {
    return refreshAuthorization(authority.url, { ...authority, refreshToken, fetchFn: this.fetchFn }).catch(
      (error: unknown) =>
        error instanceof InvalidGrantError || error instanceof InvalidClientError
          ? undefined
          : refused(messageOf(error).replaceAll(refreshToken, '[secret]')),
    );
  }

  private readonly fetchFn: FetchLike = async (url, init = {}) => {
    const body = init.body instanceof URLSearchParams ? init.body.toString() : init.body;
    const request = {
      ...init,
      body,
      headers: [...new Headers(init.headers)],
      signal: AbortSignal.timeout(10_000),
    };
    const response = await this.egress.fetch(this.allow, url, request as EgressInit);
    const answer = await readBody(response, maxAnswerBytes);
    if (!answer) throw new Error('its answer is larger than 256 KiB.');
    return new Response(answer.length > 0 ? answer : null, {
      status: response.status,
      headers: [...response.headers],
    });
  };
}

function refused(cause: unknown): never {
  if (cause instanceof TenonError) throw cause;
  const said = messageOf(cause) || (cause as { errorCode?: string }).errorCode;
  throw new TenonError('provider_error', `The authorization server failed: ${truncate(said ?? '', 500)}`);
}
