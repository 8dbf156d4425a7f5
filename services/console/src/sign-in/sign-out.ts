import { apiUrl, changeCredentials } from '../api/credentials.ts';

export async function signOut(): Promise<void> {
  changeCredentials({ tenant: undefined, platform: undefined });
  location.replace(apiUrl);
}
