import { type CallInput, type ClientOptions, TenonClient } from '@tenon/client';
import { type CredentialInfo, finishSignIn, hasCode, type RouteSpec, type SignedIn } from '@tenon/contracts';
import { useSyncExternalStore } from 'react';

/** One browser may be signed in to a tenant and to the platform at once. Neither key opens the other's routes. */
export interface Credentials {
  tenant?: string;
  platform?: string;
  /** The key that a link made for this browser alone. Signing out revokes it. */
  keyId?: string;
  /** A sign-in at an issuer. Its token is in `tenant`, in `platform`, or in both. */
  person?: SignedIn & Pick<CredentialInfo, 'name' | 'tenants'> & { issuerOf?: string };
  /** Which of a person's tenants is open. */
  tenantCode?: string;
}

type Side = 'tenant' | 'platform';

const storageKey = 'tenon.credentials';
const renewAheadMs = 30_000;
const listeners = new Set<() => void>();

/** The console may be served under a path prefix, and the API is beside it. */
export const apiUrl: string = new URL('.', location.href).href;

/** For the routes that sign in. */
export const stranger: TenonClient = new TenonClient({ url: apiUrl, key: 'none' });

const stored = (): Credentials => JSON.parse(localStorage.getItem(storageKey) ?? '{}') as Credentials;
let current = stored();

/** Why the sign-in page is shown to someone who was signed in. */
export let lastRefusal: Error | undefined;

export function credentials(): Credentials {
  return current;
}

/** For the next load of the page. */
export function storeCredentials(next: Credentials): void {
  localStorage.setItem(storageKey, JSON.stringify(next));
}

function setCredentials(next: Credentials): void {
  current = next;
  storeCredentials(next);
  for (const listener of listeners) listener();
}

// Another tab has renewed the token, or has become someone else, whose data must not mix with what is shown.
addEventListener('storage', ({ key }) => {
  if (key !== storageKey) return;
  const who = ({ person, tenantCode, tenant, platform }: Credentials): string =>
    JSON.stringify(person ? [person.name, tenantCode, Boolean(tenant)] : [tenant, platform]);
  if (who(stored()) === who(current)) current = stored();
  else location.reload();
});

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useCredentials(): Credentials {
  return useSyncExternalStore(subscribe, credentials);
}

function isDue({ person }: Credentials): boolean {
  return Boolean(person?.refresh_token && Date.parse(person.expires_at) - Date.now() < renewAheadMs);
}

/** An issuer may take a refresh token only once, so all tabs renew under one lock. */
async function renew(): Promise<void> {
  current = stored();
  const { person, tenant, platform } = current;
  if (!person?.refresh_token || !isDue(current)) return;
  const body = { grant: 'refresh', tenant: person.issuerOf, refresh_token: person.refresh_token } as const;
  const renewed = await stranger.call(finishSignIn, { body }).catch((error: unknown) => {
    // Until it expires, the old token serves, and the next request tries again.
    if (hasCode(error, 'unauthenticated') || Date.parse(person.expires_at) <= Date.now()) throw error;
  });
  if (renewed?.status !== 'signed_in') return;
  const swap = (key?: string): string | undefined => (key === person.token ? renewed.token : key);
  setCredentials({
    ...current,
    tenant: swap(tenant),
    platform: swap(platform),
    person: { ...person, ...renewed, refresh_token: renewed.refresh_token ?? person.refresh_token },
  });
}

/** Forgets a credential once the gateway no longer takes it, which brings back the sign-in page. */
class SignedInClient extends TenonClient {
  constructor(
    private readonly side: Side,
    options: Partial<ClientOptions>,
  ) {
    const key = async (): Promise<string> => {
      if (isDue(current)) await navigator.locks.request(storageKey, renew);
      return current[side] ?? '';
    };
    super({ url: apiUrl, key, tenant: side === 'tenant' ? current.tenantCode : undefined, ...options });
  }

  override send<Spec extends RouteSpec>(route: Spec, input: CallInput<Spec>): Promise<Response> {
    return super.send(route, input).catch((error: unknown) => {
      if (hasCode(error, 'unauthenticated') && current[this.side]) {
        lastRefusal = error;
        setCredentials(this.side === 'tenant' ? {} : { ...current, platform: undefined });
      }
      throw error;
    });
  }
}

export function clientFor(
  { roles }: Pick<RouteSpec, 'roles'>,
  options: Partial<ClientOptions> = {},
): TenonClient {
  return new SignedInClient(
    roles !== 'anyone' && roles.includes('platform') ? 'platform' : 'tenant',
    options,
  );
}
