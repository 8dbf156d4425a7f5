import { Injectable } from '@nestjs/common';
import type { McpTarget } from '@tenon/contracts';
import { Egress } from '@tenon/egress';
import { pause, sha256 } from '@tenon/runtime';
import type { TenantConfig } from '@tenon/tenancy';
import type { Definition } from '../definition.ts';
import { type Link, LinksStore } from '../links.store.ts';
import type { Authority, OAuthProtocol, OAuthTokens } from './protocol.ts';

export interface Grant {
  id: string;
  /** Of the definition that the user agreed to. A token is never sent to a url that replaced that one. */
  audience: string;
  authority: Authority;
  tokens: OAuthTokens;
  refresh_at?: number;
}

type Holder = Definition & { config: TenantConfig; link: Link };

export function audienceOf({ server, spec }: Definition): string {
  return sha256(JSON.stringify(['url' in server && server.url, spec.oauth?.client_id]));
}

/** A little before a token expires, so that it does not do so on its way. */
export function refreshTime({ expires_in }: OAuthTokens): number | undefined {
  return expires_in === undefined
    ? undefined
    : Date.now() + 1000 * (expires_in - Math.min(30, expires_in / 2));
}

export function seal(config: TenantConfig, link: Link, value: object): string {
  return Buffer.from(config.dataKey.seal(`mcp/${link.id}`, JSON.stringify(value))).toString('base64');
}

export function unseal<Value>(config: TenantConfig, link: Link, sealed: string | null): Value | undefined {
  if (sealed === null) return undefined;
  return JSON.parse(config.dataKey.open(`mcp/${link.id}`, Buffer.from(sealed, 'base64')).toString()) as Value;
}

/** Users' tokens. The proxy gets only an access token, and never what renews it. */
@Injectable()
export class Grants {
  constructor(
    private readonly store: LinksStore,
    private readonly egress: Egress,
  ) {}

  async protocol(config: TenantConfig): Promise<OAuthProtocol> {
    return new (await import('./protocol.ts')).OAuthProtocol(this.egress, config.tenant.egress_allow);
  }

  of(holder: Holder): Grant | undefined {
    const grant = unseal<Grant>(holder.config, holder.link, holder.link.sealed_grant);
    return grant?.audience === audienceOf(holder) ? grant : undefined;
  }

  held(holder: Holder): McpTarget['oauth'] {
    const grant = this.of(holder);
    return grant && { grant: grant.id, token: grant.tokens.access_token };
  }

  /**
   * Reads the grant anew, so that signing out holds at once, and refreshes a token that is due or was `refused`.
   * A refresh token may be good for one use only, so one replica spends it while the others wait for the row.
   */
  async current(holder: Holder, refused?: string): Promise<McpTarget['oauth']> {
    const { tenant_id, server, id } = holder.link;
    for (let first: string | null | undefined; ; await pause(50)) {
      const link = await this.store.find(tenant_id, server, id);
      if (!link) return undefined;
      const grant = this.of({ ...holder, link });
      first ??= link.sealed_grant;
      const isDue = grant?.tokens.access_token === refused || (grant?.refresh_at ?? Infinity) <= Date.now();
      if (!grant?.tokens.refresh_token || !isDue || link.sealed_grant !== first)
        return this.held({ ...holder, link });
      if (await this.store.claimRefresh(link)) await this.refresh(holder.config, link, grant);
    }
  }

  private async refresh(config: TenantConfig, link: Link, grant: Grant): Promise<void> {
    let next = link.sealed_grant;
    try {
      const fresh = await (
        await this.protocol(config)
      ).refresh(grant.authority, grant.tokens.refresh_token ?? '');
      const tokens = fresh && { scope: grant.tokens.scope, ...fresh };
      next = tokens ? seal(config, link, { ...grant, tokens, refresh_at: refreshTime(tokens) }) : null;
    } finally {
      await this.store.update(
        link,
        { sealed_grant: next, refreshing_until: null },
        { sealed_grant: link.sealed_grant },
      );
    }
  }
}
