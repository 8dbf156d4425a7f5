import { revokeKey } from '@tenon/contracts';
import { apiUrl, clientFor, type Credentials, credentials, storeCredentials } from '../api/credentials.ts';

/** Loads the console anew, so that nothing which was read as someone else is left in memory. */
export function enter(next: Credentials, place: string = ''): void {
  storeCredentials(next);
  history.replaceState(null, '', apiUrl + place);
  location.reload();
}

export async function signOut(): Promise<void> {
  const { keyId } = credentials();
  // If the gateway cannot be reached, the key is forgotten all the same, and expires by itself.
  if (keyId)
    await clientFor(revokeKey)
      .call(revokeKey, { params: { id: keyId } })
      .catch(() => {});
  sessionStorage.clear();
  enter({});
}
