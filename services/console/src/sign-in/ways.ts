import {
  type CredentialInfo,
  describeCredential,
  finishSignIn,
  getSignIn,
  redeemConsoleLink,
} from '@tenon/contracts';
import { apiUrl, credentials, stranger } from '../api/credentials.ts';
import { enter } from './enter.ts';
import type { useText } from './text.ts';

type Text = ReturnType<typeof useText>;

/** What this tab remembers while the person is at the issuer. */
interface Departure {
  state: string;
  verifier: string;
  tenant?: string;
  place: string;
}

const departureKey = 'tenon.sign-on';

/** The page that was asked for, to go to once signed in. */
function wantedPlace(): string {
  return location.hash.startsWith('#/sign-in') ? '' : location.hash;
}

async function describe(key: string, t: Text): Promise<CredentialInfo> {
  const info = await stranger.call(describeCredential, { headers: { authorization: `Bearer ${key}` } });
  if (info.kind === 'user_token' || (!info.platform_admin && info.tenants.length === 0))
    throw new Error(t.noAccess);
  return info;
}

/** A platform key joins the tenant's that is there already, and the other way round. */
export async function withKey(key: string, t: Text): Promise<void> {
  if (!/^[ -~]+$/.test(key)) throw new Error(t.notAKey);
  const { platform_admin, tenants } = await describe(key, t);
  const tenant = tenants[0] && {
    tenant: key,
    tenantCode: tenants[0].code,
    keyId: undefined,
    person: undefined,
  };
  enter({ ...credentials(), ...tenant, ...(platform_admin && { platform: key }) }, wantedPlace());
}

export async function withLink(code: string): Promise<void> {
  const { key, key_id, platform_pass } = await stranger.call(redeemConsoleLink, { body: { code } });
  enter({ tenant: key, keyId: key_id, platform: platform_pass ?? undefined });
}

function base64Url(bytes: Uint8Array): string {
  return btoa(String.fromCharCode(...bytes))
    .replaceAll('+', '-')
    .replaceAll('/', '_')
    .replaceAll('=', '');
}

/** The authorization code flow with PKCE. */
export async function leaveForIssuer(tenant: string | undefined, t: Text): Promise<void> {
  if (!isSecureContext) throw new Error(t.needsHttps);
  const { authorization_url } = await stranger.call(getSignIn, { query: { tenant } });
  if (!authorization_url || !/^https?:/.test(authorization_url)) throw new Error(t.noSignOn);
  const random = (): string => base64Url(crypto.getRandomValues(new Uint8Array(32)));
  const departure: Departure = { state: random(), verifier: random(), tenant, place: wantedPlace() };
  sessionStorage.setItem(departureKey, JSON.stringify(departure));
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(departure.verifier));
  const url = new URL(authorization_url);
  url.searchParams.set('redirect_uri', apiUrl);
  url.searchParams.set('state', departure.state);
  url.searchParams.set('code_challenge', base64Url(new Uint8Array(digest)));
  url.searchParams.set('code_challenge_method', 'S256');
  location.assign(url);
}

export async function returnFromIssuer(t: Text): Promise<void> {
  const answer = new URLSearchParams(location.search);
  const departure = JSON.parse(sessionStorage.getItem(departureKey) ?? 'null') as Departure | null;
  sessionStorage.removeItem(departureKey);
  history.replaceState(null, '', apiUrl);
  if (!departure || answer.get('state') !== departure.state) throw new Error(t.notStartedHere);
  const code = answer.get('code');
  if (!code) throw new Error(t.issuerRefused(answer.get('error_description') ?? answer.get('error') ?? ''));

  const { tenant: wanted, verifier: code_verifier, place } = departure;
  const signedIn = await stranger.call(finishSignIn, {
    body: { grant: 'code', tenant: wanted, code, code_verifier, redirect_uri: apiUrl },
  });
  if (signedIn.status !== 'signed_in') throw new Error(t.issuerRefused(signedIn.status));
  const { name, tenants, platform_admin } = await describe(signedIn.token, t);
  const tenantCode = (tenants.find((tenant) => tenant.code === wanted) ?? tenants[0])?.code;
  enter(
    {
      tenant: tenantCode && signedIn.token,
      tenantCode,
      platform: platform_admin ? signedIn.token : undefined,
      person: { ...signedIn, name, tenants, issuerOf: wanted },
    },
    place,
  );
}
