import { z } from 'zod';
import { TenonError } from './errors.ts';
import type { BackendContext } from './identity/run-context.ts';

export const TenantRole = z.enum(['admin', 'service', 'member', 'auditor']);
export type TenantRole = z.infer<typeof TenantRole>;
/** `token` is a user token's. */
export type Role = TenantRole | 'platform' | 'token';

/** Who may call a route. */
export const allow = {
  platform: ['platform'],
  admins: ['admin'],
  backends: ['admin', 'service'],
  users: ['admin', 'service', 'member'],
  /** Opens a route to user tokens, as far as the gateway's TokenReach has a rule for it. */
  endUsers: ['admin', 'service', 'member', 'token'],
  auditors: ['admin', 'auditor'],
  tenant: TenantRole.options,
} as const satisfies Record<string, readonly Role[]>;

/** The verified identity behind a request. Only the gateway makes one from a credential. */
export interface Caller {
  /** The tenant's id, never its code. Empty for the platform admin. */
  tenant: string;
  role: Role;
  user: string | null;
  groups: string[];
  /** For a user token, the key that minted it. */
  key: string | null;
  /** Who signed in at an issuer. The id is `<issuer>:<subject>`. */
  person?: { id: string; name: string };
  /** What a user token was minted with, and what each of its agents hides from it. */
  token?: { agents: string[]; context?: BackendContext; hide: Record<string, readonly string[]> };
}

export function isBackend({ role }: Caller): boolean {
  return role === 'admin' || role === 'service';
}

/** What the audit keeps of a caller. */
export function actorOf({
  role,
  user,
  key,
  person,
}: Caller): Pick<Caller, 'role' | 'user' | 'key' | 'person'> {
  return { role, user, key, person };
}

/** `tenant` is private to the tenant itself. `team` owns only memory, which its users may share. */
export type Owner = 'tenant' | 'team' | `user:${string}` | `group:${string}`;

/** What a database transaction may see. */
export interface Scope {
  tenant: string;
  owners: readonly Owner[];
}

/** The owner of what a caller creates: the named group, else the user, else the tenant itself. */
export function ownerOf(caller: Caller, group?: string | null): Owner {
  if (!group) return caller.user === null ? 'tenant' : `user:${caller.user}`;
  if (caller.groups.includes(group)) return `group:${group}`;
  throw new TenonError('forbidden', `group: the caller is not a member of "${group}".`);
}

/** For a request that chooses its owner with `scope` and `group`. */
export function checkScope(caller: Caller, { scope, group }: { scope?: string; group?: string }): void {
  if (scope && (scope === 'group') !== (group !== undefined))
    throw new TenonError('invalid_request', 'group: name a group with scope=group, and with no other scope.');
  if (scope === 'user' && caller.user === null)
    throw new TenonError('invalid_request', 'scope: this caller is no user. Name one with X-Tenon-User.');
}

export function scopeOf(caller: Caller): Scope {
  const groups = caller.groups.map((group): Owner => `group:${group}`);
  return { tenant: caller.tenant, owners: [ownerOf(caller), ...groups] };
}

export function describeOwner(owner: string): { user: string | null; group: string | null } {
  const after = (prefix: string): string | null =>
    owner.startsWith(prefix) ? owner.slice(prefix.length) : null;
  return { user: after('user:'), group: after('group:') };
}
