import { revokeKey, revokePass } from '@tenon/contracts';
import { apiUrl, clientFor, type Credentials, credentials, storeCredentials } from '../api/credentials.ts';

/** Loads the console anew, so that nothing which was read as someone else is left in memory. */
export function enter(next: Credentials, place: string = ''): void {
  storeCredentials(next);
  history.replaceState(null, '', apiUrl + place);
  location.reload();
}

export async function signOut(): Promise<void> {
  const { keyId, platform } = credentials();
  // If the gateway cannot be reached, they are forgotten all the same, and expire by themselves.
  await Promise.allSettled([
    keyId ? clientFor(revokeKey).call(revokeKey, { params: { id: keyId } }) : undefined,
    platform?.startsWith('tnp_') ? clientFor(revokePass).call(revokePass, {}) : undefined,
  ]);
  sessionStorage.clear();
  enter({});
}
