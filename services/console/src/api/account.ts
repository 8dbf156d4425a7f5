import { type ResponseOf, type Role, whoAmI } from '@tenon/contracts';
import { useCredentials } from './credentials.ts';
import { useApi } from './hooks.ts';

export interface Account {
  /** Missing for a platform admin who is signed in to no tenant. */
  me?: ResponseOf<typeof whoAmI>;
  roles: Role[];
}

export function useAccount(): Account {
  const { tenant, platform } = useCredentials();
  const { data: me } = useApi(whoAmI, {}, { enabled: Boolean(tenant), staleTime: Infinity });
  return { me, roles: [...(me ? [me.role] : []), ...(platform ? (['platform'] as const) : [])] };
}
