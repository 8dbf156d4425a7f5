import { Injectable } from '@nestjs/common';
import { HttpUrl, type IssuerSettings, type Tenant } from '@tenon/contracts';
import { Egress, hostAndPort } from '@tenon/egress';
import { Environment, SetupError } from '@tenon/runtime';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { Issuer } from './issuer.ts';

const listOf = (separator: RegExp): z.ZodType<string[] | undefined> =>
  z
    .string()
    .transform((text) => text.trim().split(separator).filter(Boolean))
    .optional();

const OidcVariables = z.object({
  TENON_OIDC_ISSUER: HttpUrl.optional(),
  TENON_OIDC_AUDIENCE: z.string().optional(),
  TENON_OIDC_CLIENT_ID: z.string().optional(),
  TENON_OIDC_CLIENT_SECRET: z.string().optional(),
  TENON_OIDC_GROUPS_CLAIM: z.string().optional(),
  TENON_OIDC_SCOPES: listOf(/[\s,]+/),
  /** A group's name may hold spaces. */
  TENON_OIDC_ADMIN_GROUPS: listOf(/\s*,\s*/),
});

/** An issuer as the platform or one tenant has set it up. */
export interface SignOn {
  settings: IssuerSettings;
  /** The private hosts at which it may be reached. */
  allow: readonly string[];
}

@Injectable()
export class Issuers {
  readonly platform?: SignOn;
  readonly adminGroups: readonly string[];
  private readonly open = new LRUCache<string, Issuer>({ max: 2000 });

  constructor(
    environment: Environment,
    private readonly egress: Egress,
  ) {
    const variables = environment.read(OidcVariables);
    const {
      TENON_OIDC_ISSUER: issuer,
      TENON_OIDC_AUDIENCE: audience,
      TENON_OIDC_CLIENT_ID: client_id,
    } = variables;
    this.adminGroups = variables.TENON_OIDC_ADMIN_GROUPS ?? [];
    if (!issuer) return;
    if (!audience && !client_id)
      throw new SetupError('TENON_OIDC_ISSUER needs TENON_OIDC_CLIENT_ID or TENON_OIDC_AUDIENCE.');
    const settings = {
      issuer,
      audience,
      client_id,
      client_secret: variables.TENON_OIDC_CLIENT_SECRET,
      scopes: variables.TENON_OIDC_SCOPES,
      groups_claim: variables.TENON_OIDC_GROUPS_CLAIM,
    };
    // The operator chose this address, so it may be a private one.
    const url = new URL(issuer);
    this.platform = { settings, allow: [`${url.hostname}:${hostAndPort(url).port}`] };
  }

  /** The tenant's own issuer, else the platform's. */
  signOnOf({ oidc, egress_allow }: Tenant): SignOn | undefined {
    return oidc?.issuer ? { settings: { ...oidc, issuer: oidc.issuer }, allow: egress_allow } : this.platform;
  }

  async reach({ settings, allow }: SignOn): Promise<Issuer> {
    const { Issuer } = await import('./issuer.ts');
    const name = [settings.issuer, ...allow].join(' ');
    const issuer = this.open.get(name) ?? new Issuer(settings.issuer, allow, this.egress);
    this.open.set(name, issuer);
    return issuer;
  }
}
