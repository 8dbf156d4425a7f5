import { type Tenant, type TenantOidc, type TenantRole, TenonError, UserId } from '@tenon/contracts';
import { sha256 } from '@tenon/runtime';

type Claims = Record<string, unknown>;

/** What a person may be in one tenant. */
export interface Grant {
  tenant: Tenant;
  oidc: TenantOidc;
  role: TenantRole;
  groups: string[];
  claims: Claims;
}

/** A person whose groups give several roles gets the first. */
const precedence: TenantRole[] = ['admin', 'service', 'member', 'auditor'];

/** A claim's own name may hold dots, as one that is a URL does, so that is tried before a path. */
function claimAt(claims: Claims, path: string): unknown {
  return (
    claims[path] ??
    path.split('.').reduce((value: unknown, step) => (value as Claims | undefined)?.[step], claims)
  );
}

/** Some issuers send a single group as a string. */
export function groupsIn(claims: Claims, claim = 'groups'): string[] {
  return [claimAt(claims, claim)].flat().filter((group) => typeof group === 'string');
}

export function grantOf(tenant: Tenant, claims: Claims, groupsClaim?: string): Grant | undefined {
  const { oidc } = tenant;
  if (!oidc) return undefined;
  const theirs = new Set(groupsIn(claims, groupsClaim));
  const mapped = <Value>(mapping: Record<string, Value>): Value[] =>
    Object.entries(mapping).flatMap(([group, value]) => (theirs.has(group) ? [value] : []));
  const roles = mapped(oidc.roles);
  const role = precedence.find((candidate) => roles.includes(candidate)) ?? oidc.default_role;
  return role && { tenant, oidc, role, groups: [...new Set(mapped(oidc.groups))], claims };
}

/** A tenant that does not exist gets the same answer as one that is not granted. */
export function chooseGrant(grants: Grant[], code: string | undefined): Grant {
  const [grant, ...others] = grants.filter(({ tenant }) => (code ?? tenant.code) === tenant.code);
  if (!grant) {
    const where = code === undefined ? 'any tenant' : `the tenant "${code}"`;
    throw new TenonError('forbidden', `This token’s groups give no role in ${where}.`);
  }
  if (others.length === 0) return grant;
  const codes = grants.map(({ tenant }) => tenant.code).join(', ');
  throw new TenonError('invalid_request', `X-Tenon-Tenant: choose one of ${codes}.`);
}

/** Namespaced by the issuer, so that no subject can be taken for a user whom a backend has named. */
export function userIdOf(person: { id: string }, { oidc, claims }: Grant): string {
  if (!oidc.user_claim) return UserId.safeParse(person.id).data ?? `oidc:${sha256(person.id)}`;
  const verified = claims.email_verified ?? oidc.assume_email_verified;
  if (oidc.user_claim === 'email' && verified !== true && verified !== 'true')
    throw new TenonError('forbidden', 'This token’s email_verified is not true.');
  const id = UserId.safeParse(claimAt(claims, oidc.user_claim)).data;
  if (id) return id;
  throw new TenonError('forbidden', `This token has no "${oidc.user_claim}" that can be a user’s id.`);
}
