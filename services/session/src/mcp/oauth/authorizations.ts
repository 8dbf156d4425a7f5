import { Injectable } from '@nestjs/common';
import {
  type Caller,
  type McpRemote,
  type OutputOf,
  ownerOf,
  type startMcpAuthorization,
  TenonError,
} from '@tenon/contracts';
import { randomToken, sha256 } from '@tenon/runtime';
import { ConfigsStore } from '@tenon/tenancy';
import { LinksStore } from '../links.store.ts';
import { type Upstream, Upstreams } from '../upstreams.ts';
import { audienceOf, type Grant, Grants, refreshTime, seal, unseal } from './grants.ts';
import type { Authority } from './protocol.ts';

const attemptMs = 10 * 60_000;

/** An authorization that a user has begun. A link has one at a time. */
interface Attempt {
  stateHash: string;
  expiresAt: number;
  caller: Caller;
  audience: string;
  authority: Authority;
  verifier: string;
  scope?: string;
  redirectUri: string;
  /** It returns to the tenant's own page, which must show that the same user came back. */
  needsCaller: boolean;
}

interface Return {
  state: string;
  code?: string;
  iss?: string;
  error?: string;
}

/** The authorization code flow with PKCE, for each user and server. */
@Injectable()
export class Authorizations {
  constructor(
    private readonly store: LinksStore,
    private readonly grants: Grants,
    private readonly upstreams: Upstreams,
    private readonly configs: ConfigsStore,
  ) {}

  async begin(
    caller: Caller,
    upstream: Upstream,
    callback: string,
  ): Promise<OutputOf<typeof startMcpAuthorization>> {
    const { config, link, spec } = upstream;
    if (!spec.oauth)
      throw new TenonError(
        'invalid_request',
        `The MCP server "${spec.name}" has no oauth in its definition.`,
      );
    // A server names its authorization server and scopes when it refuses a request.
    const challenge = link.challenge ?? (await this.upstreams.list(upstream)).last_error?.challenge ?? {};
    const state = [config.id, link.id, randomToken(), spec.name].join('.');
    const redirectUri = spec.oauth.redirect_uri ?? callback;
    const { url, ...begun } = await (
      await this.grants.protocol(config)
    ).begin({
      serverUrl: (upstream.server as McpRemote).url,
      oauth: spec.oauth,
      granted: this.grants.of(upstream)?.tokens.scope,
      challenge,
      redirectUri,
      state,
    });
    const attempt: Attempt = {
      ...begun,
      caller,
      redirectUri,
      stateHash: sha256(state),
      expiresAt: Date.now() + attemptMs,
      audience: audienceOf(upstream),
      needsCaller: spec.oauth.redirect_uri !== undefined,
    };
    await this.store.update(link, { sealed_attempt: seal(config, link, attempt) });
    return { authorization_url: url, expires_at: new Date(attempt.expiresAt).toISOString() };
  }

  /** `caller` is absent at the public callback, where the state alone says whose attempt it is. */
  async complete({ state, code, iss, error }: Return, caller?: Caller): Promise<void> {
    const [tenant = '', id = '', , ...name] = state.split('.');
    const link = (await this.store.find(tenant, name.join('.'), id)) ?? unknownAttempt();
    const config = await this.configs.latest(tenant);
    const attempt = unseal<Attempt>(config, link, link.sealed_attempt) ?? unknownAttempt();
    const isTheirs = caller
      ? caller.tenant === tenant && ownerOf(caller) === link.owner
      : !attempt.needsCaller;
    if (!isTheirs || attempt.stateHash !== sha256(state) || attempt.expiresAt < Date.now()) unknownAttempt();
    if (!(await this.store.update(link, { sealed_attempt: null }, { sealed_attempt: link.sealed_attempt })))
      unknownAttempt();

    const { authority, audience, redirectUri } = attempt;
    if (code === undefined)
      throw new TenonError('forbidden', `Access was not granted (${error ?? 'no code came'}).`);
    if (iss !== undefined && iss !== (authority.metadata?.issuer ?? iss))
      throw new TenonError(
        'forbidden',
        'iss: the answer comes from another authorization server than was asked.',
      );
    const protocol = await this.grants.protocol(config);
    const issued = await protocol.exchange(authority, {
      authorizationCode: code,
      codeVerifier: attempt.verifier,
      redirectUri,
    });
    const tokens = { scope: attempt.scope, ...issued };
    const grant: Grant = { id: randomToken(), audience, authority, tokens, refresh_at: refreshTime(tokens) };
    await this.store.update(
      link,
      { sealed_grant: seal(config, link, grant), refreshing_until: null },
      {},
      attempt.caller,
    );
  }
}

function unknownAttempt(): never {
  throw new TenonError(
    'invalid_request',
    'state: this authorization is unknown, used or expired. Start it again.',
  );
}
