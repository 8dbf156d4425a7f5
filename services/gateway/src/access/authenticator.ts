import { timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  accessChanged,
  type Caller,
  type RouteSpec,
  TenantRole,
  TenonError,
  type User,
  UserId,
  validate,
} from '@tenon/contracts';
import { Environment, repeat, sha256 } from '@tenon/runtime';
import { operatorOf, UsersStore } from '@tenon/tenancy';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { AuditStore } from '../audit/audit.store.ts';
import { type Rate, RateLimiter } from '../limits/rate-limiter.ts';
import { KeysStore } from './keys.store.ts';

const AdminVariables = z.object({ TENON_ADMIN_KEY: z.string().min(16, 'Use at least 16 random characters') });

/** A change is also broadcast. This bounds the delay on a replica that missed the broadcast. */
const trustMs = 1000;

export interface Credential {
  key?: string;
  /** The end user that a backend acts for. */
  user?: string;
}

export function credentialOf(headers: IncomingHttpHeaders): Credential {
  const user = headers['x-tenon-user']?.toString();
  return {
    key: /^Bearer\s+(.+)$/i.exec(headers.authorization ?? '')?.[1] ?? headers['x-api-key']?.toString(),
    // Node reads header bytes as Latin-1.
    user: user && Buffer.from(user, 'latin1').toString(),
  };
}

interface Identity {
  caller: Caller;
  /** The narrowest first. */
  rates: Rate[];
}

interface Watcher {
  credential: Credential;
  caller: Caller;
  revoke(error: TenonError): void;
}

/** Turns a credential into a caller. Nothing else in a request has a say in the tenant. */
@Injectable()
export class Authenticator implements OnModuleInit, OnModuleDestroy {
  private readonly adminHash: Buffer;
  private readonly callers = new LRUCache<string, Promise<Identity>>({ max: 50_000, ttl: trustMs });
  private readonly watchers = new Set<Watcher>();
  private stopWatching?: () => Promise<void>;

  constructor(
    environment: Environment,
    private readonly keys: KeysStore,
    private readonly users: UsersStore,
    private readonly audit: AuditStore,
    private readonly limiter: RateLimiter,
    private readonly bus: Bus,
  ) {
    this.adminHash = Buffer.from(sha256(environment.read(AdminVariables).TENON_ADMIN_KEY));
  }

  onModuleInit(): void {
    this.bus.subscribe(accessChanged, () => this.callers.clear());
    this.stopWatching = repeat('checking open streams', trustMs / 2, () => this.checkWatchers());
  }

  /** Tells every open stream to reconnect, which takes it to another replica. */
  async onModuleDestroy(): Promise<void> {
    await this.stopWatching?.();
    for (const watcher of this.watchers)
      watcher.revoke(new TenonError('unavailable', 'The gateway is stopping. Reconnect.'));
  }

  /** Identifies the caller and checks its role and rate. `action` is what the audit says if an admin acts as a user. */
  async admit(credential: Credential, { roles }: Pick<RouteSpec, 'roles'>, action: string): Promise<Caller> {
    const { caller, rates } = await this.identify(credential);
    if (roles !== 'anyone' && !roles.includes(caller.role)) {
      const hint = caller.role === 'platform' ? ' The platform admin key works under /admin/v1 only.' : '';
      throw new TenonError(
        'forbidden',
        `This takes the role ${roles.join(' or ')}, and the key has ${caller.role}.${hint}`,
      );
    }
    for (const rate of rates) await this.limiter.count(caller.tenant, rate);
    if (caller.role === 'admin' && credential.user)
      await this.audit.append(caller, 'user.act_as', credential.user, { action });
    return caller;
  }

  /** Calls `revoke` once the credential no longer stands for this caller. Returns what ends the watch. */
  watch(credential: Credential, caller: Caller, revoke: Watcher['revoke']): () => void {
    const watcher = { credential, caller, revoke };
    this.watchers.add(watcher);
    return () => this.watchers.delete(watcher);
  }

  private async identify({ key, user }: Credential, { createUser = true } = {}): Promise<Identity> {
    if (!key) throw new TenonError('unauthenticated', 'Send a key as "Authorization: Bearer KEY".');
    const hash = sha256(key.trim());
    if (timingSafeEqual(Buffer.from(hash), this.adminHash)) return { caller: operatorOf(''), rates: [] };
    const cacheKey = user === undefined ? hash : `${hash} ${user}`;
    const cached = this.callers.get(cacheKey);
    if (cached) return cached;
    const identity = this.load(hash, user, createUser);
    if (createUser) this.callers.set(cacheKey, identity);
    return identity;
  }

  private async load(hash: string, actingFor: string | undefined, createUser: boolean): Promise<Identity> {
    const found = await this.keys.findByHash(hash, actingFor);
    if (!found) throw new TenonError('unauthenticated', 'This key is not known, or has been revoked.');
    const { key, tenant_status } = found;
    if (key.expires_at && new Date(key.expires_at) <= new Date())
      throw new TenonError('unauthenticated', 'This key has expired.');
    if (tenant_status !== 'active') throw new TenonError('forbidden', 'This tenant is suspended.');

    const role = TenantRole.parse(key.role);
    // An empty header is refused, not ignored: a backend's unset variable must not act as the tenant.
    const userId = actingFor === undefined ? key.user_id : validate(UserId, actingFor, 'X-Tenon-User');
    if (userId !== key.user_id && (key.user_id !== null || role === 'auditor')) {
      throw new TenonError('forbidden', 'X-Tenon-User: this key cannot act for another user.');
    }
    let user: Pick<User, 'groups' | 'status' | 'limits'> | null = found.user;
    if (userId !== null && !user) {
      if (!createUser) throw new TenonError('unauthenticated', 'This user has been removed.');
      user = await this.users.ensure(key.tenant_id, userId);
    }
    if (user?.status === 'suspended') throw new TenonError('forbidden', 'This user is suspended.');

    const userRate = user?.limits.requests_per_minute ?? found.user_limits?.requests_per_minute;
    const rates = [
      { of: 'user', id: userId, perMinute: userId === null ? undefined : userRate },
      { of: 'key', id: key.id, perMinute: key.limits.requests_per_minute },
      { of: 'tenant', id: key.tenant_id, perMinute: found.tenant_limits.requests_per_minute },
    ].filter((rate): rate is Rate => rate.perMinute !== undefined);
    const caller = { tenant: key.tenant_id, role, user: userId, groups: user?.groups ?? [], key: key.id };
    return { caller, rates };
  }

  private async checkWatchers(): Promise<void> {
    const byCredential = Map.groupBy(this.watchers, ({ caller }) => `${caller.key} ${caller.user}`);
    for (const watchers of byCredential.values()) {
      const now = await this.identify(watchers[0]?.credential ?? {}, { createUser: false }).catch(
        (error: unknown) => error,
      );
      for (const watcher of watchers) {
        const error = reasonToRevoke(watcher.caller, now);
        if (error && this.watchers.delete(watcher)) watcher.revoke(error);
      }
    }
  }
}

/** An outage revokes nothing. */
function reasonToRevoke(before: Caller, now: unknown): TenonError | undefined {
  if (now instanceof TenonError) return now.code === 'unavailable' ? undefined : now;
  if (now instanceof Error || before.groups.every((group) => (now as Identity).caller.groups.includes(group)))
    return undefined;
  return new TenonError('forbidden', 'The user’s groups have changed. Reconnect.');
}
