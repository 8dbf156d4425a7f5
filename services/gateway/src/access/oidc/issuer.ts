import { HttpUrl, type IssuerSettings, messageOf, readJson, TenonError, validate } from '@tenon/contracts';
import type { Egress } from '@tenon/egress';
import { getStreamAsBuffer } from 'get-stream';
import { createRemoteJWKSet, customFetch, errors, type JWTPayload, jwtVerify, type RemoteJWKSet } from 'jose';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';

const answerMs = 5000;
const answerBytes = 1024 * 1024;
/** A key that the issuer has withdrawn is trusted for this long at most. */
const keysMs = 300_000;
/** A token under an unknown key, or a failure, makes the gateway ask again no sooner than this. */
const askAgainMs = 1000;

const Discovery = z.object({
  issuer: z.string(),
  jwks_uri: HttpUrl,
  authorization_endpoint: HttpUrl.optional(),
  token_endpoint: HttpUrl.optional(),
  device_authorization_endpoint: HttpUrl.optional(),
  scopes_supported: z.array(z.string()).optional(),
  token_endpoint_auth_methods_supported: z.array(z.string()).default(['client_secret_basic']),
});
export type Discovery = z.infer<typeof Discovery>;

export type Claims = JWTPayload & { sub: string; exp: number };

/** One OpenID Connect issuer, as reached with one list of private hosts. */
export class Issuer {
  /** Anyone can make the gateway ask, so requests that come together share an answer or a failure. */
  private readonly recent = new LRUCache<string, Promise<unknown>>({
    max: 4,
    ttl: askAgainMs,
    memoMethod: (url) => this.request(url),
  });
  private discovered?: { discovery: Discovery; keys: RemoteJWKSet; until: number };

  constructor(
    readonly url: string,
    private readonly allow: readonly string[],
    private readonly egress: Egress,
  ) {}

  async discover(): Promise<Discovery> {
    return (await this.current()).discovery;
  }

  /** A key set holds public keys alone, so that neither "none" nor a shared secret can pass as an algorithm. */
  async verify(jwt: string, { audience, client_id }: IssuerSettings): Promise<Claims> {
    const { keys } = await this.current();
    const expected = { issuer: this.url, audience: audience ?? client_id ?? [], requiredClaims: ['exp'] };
    try {
      // The tolerance is for an issuer whose clock is ahead. An expiry gets none.
      const { payload } = await jwtVerify<Claims>(jwt, keys, { ...expected, clockTolerance: 60 });
      if (payload.exp * 1000 <= Date.now()) throw new errors.JWTExpired('', payload);
      if (!z.string().min(1).max(255).safeParse(payload.sub).success) throw new Error('it names no subject');
      return payload;
    } catch (error) {
      if (error instanceof TenonError) throw error;
      if (error instanceof errors.JWKSInvalid) throw this.unusable(error);
      if (error instanceof errors.JWTExpired)
        throw new TenonError('unauthenticated', 'This token has expired.');
      throw new TenonError('unauthenticated', `This token is not valid: ${messageOf(error)}.`);
    }
  }

  /** An OAuth refusal is JSON too, so any status under 500 is an answer. */
  async request(
    url: string,
    init?: { method: 'POST'; body: string; headers: Record<string, string> },
  ): Promise<unknown> {
    try {
      const signal = AbortSignal.timeout(answerMs);
      const response = await this.egress.fetch(this.allow, url, {
        ...init,
        signal,
        redirect: init ? 'error' : 'follow',
      });
      if (response.status >= (init ? 500 : 300)) {
        await response.body?.cancel();
        throw new Error(`${url} answered ${response.status}`);
      }
      return readJson(
        await getStreamAsBuffer(response.body as ReadableStream, { maxBuffer: answerBytes }),
        'Its answer',
      );
    } catch (error) {
      throw this.unusable(error);
    }
  }

  /** Reads an answer of the issuer's. One that does not fit is the issuer's fault, and not the caller's. */
  read<Value>(schema: z.ZodType<Value>, answer: unknown): Value {
    try {
      return validate(schema, answer, 'its answer');
    } catch (error) {
      throw this.unusable(error);
    }
  }

  private async current(): Promise<NonNullable<Issuer['discovered']>> {
    if (this.discovered && this.discovered.until > Date.now()) return this.discovered;
    const document = await this.recent.memo(
      `${this.url.replace(/\/$/, '')}/.well-known/openid-configuration`,
    );
    const discovery = this.read(Discovery, document);
    if (discovery.issuer !== this.url) throw this.unusable(`it calls itself ${discovery.issuer}`);
    const keys = createRemoteJWKSet(new URL(discovery.jwks_uri), {
      cooldownDuration: askAgainMs,
      [customFetch]: async (url) => Response.json(await this.recent.memo(url)),
    });
    return (this.discovered = { discovery, keys, until: Date.now() + keysMs });
  }

  private unusable(cause: unknown): TenonError {
    return new TenonError('unavailable', `The issuer ${this.url} cannot be used: ${messageOf(cause)}`);
  }
}
