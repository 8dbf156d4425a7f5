import {
  type Caller,
  checkScope,
  describeOwner,
  type Memory,
  type MemoryPlace,
  type Owner,
  ownerOf,
  readsTeam,
  type Scope,
  scopeOf,
  TenonError,
} from '@tenon/contracts';
import type { TenantConfig } from '@tenon/tenancy';

/** The scope that a request names, or else the caller's own. What the tenant itself saves is the team's. */
export function ownerAt(caller: Caller, { scope, group }: MemoryPlace): Owner {
  checkScope(caller, { scope, group });
  const owner = ownerOf(caller, group);
  return scope === 'team' || owner === 'tenant' ? 'team' : owner;
}

/** A session reads its owner's memory and perhaps the team's, so a group's never recalls anyone's own. */
export function readableInSession(owner: Owner, config: TenantConfig): Scope {
  return { tenant: config.id, owners: readsTeam(config.settings.memory, owner) ? [owner, 'team'] : [owner] };
}

/** All that a caller may read. A `scope` narrows it to that one, and a `group` alone to what its sessions read. */
export function readableBy(caller: Caller, config: TenantConfig, place: MemoryPlace = {}): Scope {
  const { tenant, owners } = scopeOf(caller);
  const withTeam = readsTeam(config.settings.memory, ownerOf(caller));
  if (!place.scope && !place.group) return { tenant, owners: withTeam ? [...owners, 'team'] : owners };

  const owner = ownerAt(caller, place);
  if (owner === 'team' && !withTeam)
    throw new TenonError(
      'forbidden',
      'scope: this tenant’s users do not read team memory (memory.users_read_team).',
    );
  return place.scope || !withTeam ? { tenant, owners: [owner] } : readableInSession(owner, config);
}

/** The one scope that a list shows. The tenant itself has two of its own: the team's, and what came from its sessions. */
export function listedFor(caller: Caller, config: TenantConfig, place: MemoryPlace): Scope {
  return place.scope || place.group
    ? readableBy(caller, config, { ...place, scope: place.scope ?? 'group' })
    : { tenant: caller.tenant, owners: [...new Set([ownerOf(caller), ownerAt(caller, {})])] };
}

/** Whose budget and usage the model calls of background work count against. */
export function callerFor(tenant: string, owner: Owner): Caller {
  return { tenant, role: 'service', user: describeOwner(owner).user, groups: [], key: null };
}

export function placeOf(owner: Owner): Pick<Memory, 'scope' | 'group'> {
  return { scope: owner.split(':')[0] as Memory['scope'], group: describeOwner(owner).group };
}
