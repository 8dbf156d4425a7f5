import { isDeepStrictEqual } from 'node:util';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  accessChanged,
  type Caller,
  cleanJson,
  type Tenant,
  TenantOidc,
  type TenantSpec,
  TenonError,
  truncate,
} from '@tenon/contracts';
import { LRUCache } from 'lru-cache';
import { AccessStore } from '../access.store.ts';
import { type Grant, grantOf, groupsIn } from './grants.ts';
import type { Claims } from './issuer.ts';
import { Issuers, type SignOn } from './issuers.ts';

export type Person = NonNullable<Caller['person']>;

export interface VerifiedPerson {
  person: Person;
  grants: Grant[];
  isPlatformAdmin: boolean;
  expiresAt: number;
}

/** The last time that a Date can hold. */
const endOfTime = 8.64e15;

export function looksLikeJwt(text: string): boolean {
  return text.startsWith('ey') && text.includes('.');
}

/** Checks a token from an issuer, and finds what it grants in each tenant that trusts that issuer. */
@Injectable()
export class People implements OnModuleInit {
  private readonly tenants = new LRUCache<'all', Promise<Tenant[]>>({
    max: 1,
    ttl: 2000,
    memoMethod: () => this.store.tenantsWithSignOn(),
  });

  constructor(
    private readonly issuers: Issuers,
    private readonly store: AccessStore,
    private readonly bus: Bus,
  ) {}

  onModuleInit(): void {
    this.bus.subscribe(accessChanged, () => this.forget());
  }

  /** The tenants that people can sign in to. */
  withSignOn(): Promise<Tenant[]> {
    return this.tenants.memo('all');
  }

  forget(): void {
    this.tenants.clear();
  }

  /** Whether a grant was made by the mapping that the tenant has now. If not, the next one will be. */
  isCurrent({ oidc }: Grant, spec: TenantSpec): boolean {
    if (isDeepStrictEqual(oidc, TenantOidc.optional().parse(spec.oidc))) return true;
    this.forget();
    return false;
  }

  /** The token's own `iss` only chooses among the issuers that are set up. No address is taken from it. */
  async verify(jwt: string): Promise<VerifiedPerson> {
    const { platform, adminGroups } = this.issuers;
    const claimed = await claimedIssuer(jwt);
    const bySignOn = Map.groupBy(await this.withSignOn(), (tenant) => this.issuers.signOnOf(tenant));
    const trusting = [...new Set([platform, ...bySignOn.keys()])].filter(
      (signOn): signOn is SignOn => signOn !== undefined && signOn.settings.issuer === claimed,
    );
    const results = await Promise.allSettled(
      trusting.map(async (signOn) => {
        const claims = await (await this.issuers.reach(signOn)).verify(jwt, signOn.settings);
        return { signOn, claims: cleanJson(claims) };
      }),
    );
    const valid = results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
    if (!valid[0]) {
      const refusal = results.find((result) => result.status === 'rejected');
      throw refusal?.reason ?? new TenonError('unauthenticated', 'This token’s issuer is not trusted here.');
    }
    return {
      person: personOf(valid[0].claims),
      expiresAt: Math.min(valid[0].claims.exp * 1000, endOfTime),
      grants: valid.flatMap(({ signOn, claims }) =>
        (bySignOn.get(signOn) ?? []).flatMap(
          (tenant) => grantOf(tenant, claims, signOn.settings.groups_claim) ?? [],
        ),
      ),
      isPlatformAdmin: valid.some(
        ({ signOn, claims }) =>
          signOn === platform &&
          groupsIn(claims, signOn.settings.groups_claim).some((group) => adminGroups.includes(group)),
      ),
    };
  }
}

async function claimedIssuer(jwt: string): Promise<unknown> {
  const { decodeJwt } = await import('jose');
  try {
    return decodeJwt(jwt).iss;
  } catch {
    throw new TenonError('unauthenticated', 'This token is not a JWT.');
  }
}

function personOf({ iss, sub, email, preferred_username, name }: Claims): Person {
  const shown = [email, preferred_username, name].find((claim) => typeof claim === 'string' && claim);
  return { id: `${iss}:${sub}`, name: truncate(typeof shown === 'string' ? shown : sub, 200) };
}
