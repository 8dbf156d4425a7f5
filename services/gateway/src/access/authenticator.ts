import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { accessChanged, type Caller, type Role, type RouteSpec, TenonError } from '@tenon/contracts';
import { repeat, sha256 } from '@tenon/runtime';
import { LRUCache } from 'lru-cache';
import { AuditStore } from '../audit/audit.store.ts';
import { RateLimiter } from '../limits/rate-limiter.ts';
import { AccessStore } from './access.store.ts';
import type { Credential } from './credential.ts';
import { expired, Identities, type Identity, type Purpose, ratesOf } from './identities.ts';
import { OpenStreams } from './open-streams.ts';
import { Origins } from './origins.ts';

export { type Credential, credentialOf } from './credential.ts';

/** A change is also broadcast. This bounds the delay on a replica that missed the broadcast. */
const trustMs = 1000;

/** Decides whether a credential may do something, and keeps an eye on it while its stream is open. */
@Injectable()
export class Authenticator implements OnModuleInit, OnModuleDestroy {
  private readonly known = new LRUCache<string, Promise<Identity>>({ max: 50_000, ttl: trustMs });
  private readonly streams = new OpenStreams(async (subjects) => {
    const changed = await this.store.changed(subjects);
    if (changed.length > 0) this.known.clear();
    return changed;
  });
  private stopWatching?: () => Promise<void>;

  constructor(
    private readonly identities: Identities,
    private readonly store: AccessStore,
    private readonly origins: Origins,
    private readonly audit: AuditStore,
    private readonly limiter: RateLimiter,
    private readonly bus: Bus,
  ) {}

  onModuleInit(): void {
    this.bus.subscribe(accessChanged, ({ tenant, user }) => {
      this.known.clear();
      this.streams.suspect((caller) => caller.tenant === tenant && (user ?? caller.user) === caller.user);
    });
    this.bus.onReconnect(() => this.streams.suspect(() => true));
    this.stopWatching = repeat('checking open streams', trustMs / 2, () => {
      // The cache itself drops an expired identity only when it is asked for again, or when it is full.
      this.known.purgeStale();
      return this.streams.sweep();
    });
  }

  /** Tells every open stream to reconnect, which takes it to another replica. */
  async onModuleDestroy(): Promise<void> {
    await this.stopWatching?.();
    this.streams.revokeAll(new TenonError('unavailable', 'The gateway is stopping. Reconnect.'));
  }

  /** Identifies the caller and checks its origin, role and rate. `action` is what the audit says if an admin acts as a user. */
  async admit(credential: Credential, { roles }: Pick<RouteSpec, 'roles'>, action: string): Promise<Caller> {
    const platform = roles !== 'anyone' && roles.length === 1 && roles[0] === 'platform';
    const { caller, access, expiresAt } = await this.identify(credential, { platform, enrol: true });
    if (expiresAt <= Date.now()) throw expired();
    this.origins.check(credential, access);
    if (roles !== 'anyone' && !roles.includes(caller.role)) throw lacksRole(caller.role, roles);
    for (const rate of access ? ratesOf(access) : []) await this.limiter.count(caller.tenant, rate);
    if (caller.role === 'admin' && credential.user)
      await this.audit.append(caller, 'user.act_as', credential.user, { action });
    return caller;
  }

  /** Calls `revoke` once the credential no longer stands for this caller. Returns what ends the watch. */
  watch(credential: Credential, caller: Caller, revoke: (error: TenonError) => void): () => void {
    const identify = async (): Promise<Identity> => {
      const identity = await this.identify(credential, {
        platform: caller.role === 'platform',
        enrol: false,
      });
      this.origins.check(credential, identity.access);
      return identity;
    };
    return this.streams.add({ caller, identify, revoke });
  }

  private identify(credential: Credential, purpose: Purpose): Promise<Identity> {
    const name = sha256(
      JSON.stringify([credential.key, credential.user, credential.tenant, purpose.platform]),
    );
    // A check may use what a request has loaded. A request must not meet a check's refusal to create its user.
    const ownName = purpose.enrol ? name : `check ${name}`;
    const cached = this.known.get(name) ?? this.known.get(ownName);
    if (cached) return cached;
    const identity = this.identities.load(credential, purpose);
    this.known.set(ownName, identity);
    return identity;
  }
}

function lacksRole(role: Role, roles: readonly Role[]): TenonError {
  if (role === 'token') return new TenonError('forbidden', 'This route is closed to user tokens.');
  const wanted = roles.filter((other) => other !== 'token').join(' or ');
  const hint = role === 'platform' ? ' The platform admin key works under /admin/v1 only.' : '';
  return new TenonError('forbidden', `This takes the role ${wanted}, and the caller has ${role}.${hint}`);
}
