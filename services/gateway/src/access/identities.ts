import { Injectable } from '@nestjs/common';
import {
  agents,
  type Caller,
  type CredentialInfo,
  type Role,
  TenonError,
  UserId,
  validate,
} from '@tenon/contracts';
import { sha256 } from '@tenon/runtime';
import { ConfigsStore, operatorOf, UsersStore } from '@tenon/tenancy';
import type { Rate } from '../limits/rate-limiter.ts';
import { type Access, AccessStore } from './access.store.ts';
import type { Credential } from './credential.ts';
import { chooseGrant, type Grant, userIdOf } from './oidc/grants.ts';
import { looksLikeJwt, People, type Person } from './oidc/people.ts';
import { PassesStore } from './passes.store.ts';
import { PlatformKey } from './platform-key.ts';
import { isUserToken, UserTokens } from './tokens/user-tokens.ts';

export interface Identity {
  caller: Caller;
  /** In milliseconds. Infinite if the credential never expires. */
  expiresAt: number;
  /** Missing for the platform admin. */
  access?: Access;
}

export interface Purpose {
  /** The route is the platform admin's. */
  platform: boolean;
  /** False when a stream is checked again, which must not bring an erased user back or change one. */
  enrol: boolean;
}

/** Finds out whom a credential stands for. Nothing else in a request has a say in the tenant. */
@Injectable()
export class Identities {
  constructor(
    private readonly platformKey: PlatformKey,
    private readonly passes: PassesStore,
    private readonly store: AccessStore,
    private readonly users: UsersStore,
    private readonly configs: ConfigsStore,
    private readonly tokens: UserTokens,
    private readonly people: People,
  ) {}

  async load(credential: Credential, purpose: Purpose): Promise<Identity> {
    const key = credential.key?.trim();
    if (!key) throw new TenonError('unauthenticated', 'Send a key as "Authorization: Bearer KEY".');
    const hash = sha256(key);
    const expiresAt = this.platformKey.validUntil(key);
    if (expiresAt && expiresAt !== Infinity && (await this.passes.isRevoked(key)))
      throw new TenonError('unauthenticated', 'This pass has been signed out.');
    if (expiresAt) return { caller: operatorOf(''), expiresAt };

    // An empty header is refused, not ignored: a backend's unset variable must not act as the tenant.
    const actingFor = validate(UserId.optional(), credential.user, 'X-Tenon-User');
    if (looksLikeJwt(key)) return this.ofPerson(key, { ...credential, user: actingFor }, purpose);
    const identity = await (isUserToken(key) ? this.ofToken(key) : this.ofKey(hash, actingFor, purpose));
    if (actingFor !== undefined && actingFor !== identity.caller.user) refuseActing();
    if (credential.tenant !== undefined && credential.tenant !== identity.access?.tenant.code)
      throw new TenonError('forbidden', 'X-Tenon-Tenant: this credential belongs to another tenant.');
    return identity;
  }

  async describe({ key = '' }: Credential): Promise<CredentialInfo> {
    if (looksLikeJwt(key.trim())) {
      const { person, grants, isPlatformAdmin, expiresAt } = await this.people.verify(key.trim());
      const tenants = grants
        .filter(({ tenant }) => tenant.status === 'active')
        .map(({ tenant: { code, name = null }, role }) => ({ code, name, role }));
      const expires_at = new Date(expiresAt).toISOString();
      return { kind: 'person', name: person.name, platform_admin: isPlatformAdmin, expires_at, tenants };
    }
    const { caller, access, expiresAt } = await this.load({ key }, { platform: false, enrol: true });
    const { role } = caller;
    return {
      kind: role === 'token' ? 'user_token' : 'key',
      name: caller.user,
      platform_admin: role === 'platform',
      expires_at: expiresAt === Infinity ? null : new Date(expiresAt).toISOString(),
      tenants:
        access && role !== 'platform'
          ? [{ code: access.tenant.code, name: access.tenant.spec.name ?? null, role }]
          : [],
    };
  }

  private async ofKey(hash: string, actingFor: string | undefined, purpose: Purpose): Promise<Identity> {
    const access = await this.store.findByKeyHash(hash, actingFor);
    if (!access?.key) throw new TenonError('unauthenticated', 'This key is not known, or has been revoked.');
    const { role, user_id } = access.key;
    const identity = toIdentity(access, role, Infinity);
    if (actingFor === undefined || actingFor === user_id) return identity;
    if (user_id !== null || role === 'auditor') refuseActing();
    if (access.user) return identity;
    await this.enrol(access, actingFor, purpose);
    return this.ofKey(hash, actingFor, purpose);
  }

  private async ofToken(text: string): Promise<Identity> {
    const { tenant, key, user, user_since, expires_at, ...token } = await this.tokens.open(text);
    const access = await this.store.find(tenant, { key, user });
    if (!access?.key) throw new TenonError('unauthenticated', 'The key that minted this token is revoked.');
    // A user who was erased and has come back under the same id is someone new.
    if (!access.user || Date.parse(access.user.created_at) !== user_since) refuseRemoved();

    const specs = (await this.configs.at(tenant, access.tenant.config_version)).all(agents);
    const hide = Object.fromEntries(
      token.agents.map((name) => [name, specs.get(name)?.user_tokens.hide ?? ['tools', 'reasoning']]),
    );
    return toIdentity(access, 'token', expires_at, { token: { ...token, hide } });
  }

  private async ofPerson(jwt: string, credential: Credential, purpose: Purpose): Promise<Identity> {
    const { person, grants, isPlatformAdmin, expiresAt } = await this.people.verify(jwt);
    if (purpose.platform) {
      if (isPlatformAdmin) return { caller: { ...operatorOf(''), person }, expiresAt };
      throw new TenonError('forbidden', `${person.name} is not a platform admin.`);
    }
    const grant = chooseGrant(grants, credential.tenant);
    if (credential.user !== undefined && grant.role !== 'admin' && grant.role !== 'service') refuseActing();
    // A workload that signs in as a service is the tenant itself, as a service key is.
    const isSelf = credential.user === undefined && grant.role !== 'service';
    const user = isSelf ? userIdOf(person, grant) : credential.user;
    const access = await this.findPerson(grant, user, isSelf ? person : undefined, purpose);
    if (!access || !this.people.isCurrent(grant, access.tenant.spec))
      return this.ofPerson(jwt, credential, purpose);

    const identity = toIdentity(access, grant.role, expiresAt, { person });
    if (isSelf) identity.caller.groups = await this.followGroups(identity.caller, grant, purpose);
    return identity;
  }

  private async findPerson(
    { tenant }: Grant,
    user: string | undefined,
    self: Person | undefined,
    purpose: Purpose,
  ): Promise<Access | null> {
    const find = (): Promise<Access | null> => this.store.find(tenant.id, { user, identity: self?.id });
    const access = await find();
    if (!access) this.people.forget();
    if (!access || access.user || user === undefined) return access;
    await this.enrol(access, user, purpose);
    return find();
  }

  /** The issuer decides the groups that are mapped. They are stored too, for schedules, which have no token. */
  private async followGroups(caller: Caller, grant: Grant, { enrol }: Purpose): Promise<string[]> {
    const managed = Object.values(grant.oidc.groups);
    const groups = [...caller.groups.filter((group) => !managed.includes(group)), ...grant.groups];
    if (enrol && caller.user && new Set(groups).symmetricDifference(new Set(caller.groups)).size > 0)
      await this.store.setGroups(caller.tenant, caller.user, managed, grant.groups);
    return groups;
  }

  private async enrol({ tenant }: Access, user: string, { enrol }: Purpose): Promise<void> {
    if (!enrol) refuseRemoved();
    if (tenant.spec.status !== 'active') refuseSuspended('tenant');
    await this.users.ensure(tenant.id, user);
  }
}

function toIdentity(access: Access, role: Role, until: number, more?: Partial<Caller>): Identity {
  const { tenant, key, user } = access;
  const expiresAt = Math.min(until, key?.expires_at ? Date.parse(key.expires_at) : Infinity);
  if (expiresAt <= Date.now()) throw expired();
  if (tenant.spec.status !== 'active') refuseSuspended('tenant');
  if (user?.status === 'suspended') refuseSuspended('user');
  const caller = {
    tenant: tenant.id,
    role,
    user: user?.id ?? null,
    groups: user?.groups ?? [],
    key: key?.id ?? null,
    ...more,
  };
  return { caller, expiresAt, access };
}

/** The narrowest first. */
export function ratesOf({ tenant, key, user, user_limits }: Access): Rate[] {
  return [
    user && {
      of: 'user',
      id: user.id,
      perMinute: user.limits.requests_per_minute ?? user_limits?.requests_per_minute,
    },
    key && { of: 'key', id: key.id, perMinute: key.limits.requests_per_minute },
    { of: 'tenant', id: tenant.id, perMinute: tenant.spec.limits.requests_per_minute },
  ].filter((rate): rate is Rate => rate?.perMinute !== undefined);
}

export function expired(): TenonError {
  return new TenonError('unauthenticated', 'This key or token has expired.');
}

function refuseActing(): never {
  throw new TenonError('forbidden', 'X-Tenon-User: this credential cannot act for another user.');
}

function refuseRemoved(): never {
  throw new TenonError('unauthenticated', 'This user has been removed.');
}

function refuseSuspended(what: string): never {
  throw new TenonError('forbidden', `This ${what} is suspended.`);
}
