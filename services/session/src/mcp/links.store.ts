import { Injectable } from '@nestjs/common';
import { audit } from '@tenon/audit';
import type { Caller, McpChallenge, Owner, Plane, Scope } from '@tenon/contracts';
import { acrossOwners, Database, tenantOnly } from '@tenon/database';
import { randomToken } from '@tenon/runtime';

export interface Link {
  tenant_id: string;
  owner: Owner;
  server: string;
  id: string;
  plane: Plane;
  proxy: string | null;
  sealed_grant: string | null;
  sealed_attempt: string | null;
  challenge: McpChallenge | null;
}

export type PlacedLink = Pick<Link, 'tenant_id' | 'id' | 'plane' | 'proxy'>;

type Sealed = Partial<Pick<Link, 'sealed_grant' | 'sealed_attempt'>>;
type Change = Sealed & { challenge?: McpChallenge; refreshing_until?: null };

function scopeOf({ tenant_id, owner }: Pick<Link, 'tenant_id' | 'owner'>): Scope {
  return { tenant: tenant_id, owners: [owner] };
}

@Injectable()
export class LinksStore {
  constructor(private readonly database: Database) {}

  open(tenant: string, owner: Owner, server: string, plane: Plane): Promise<Link> {
    const id = randomToken().slice(0, 32);
    return this.database.call({ tenant, owners: [owner] }, 'open_mcp_link', { owner, server, plane, id });
  }

  /** Returns the proxy that the link is on now, or null if the link is gone. */
  place(link: Link, proxy: string): Promise<string | null> {
    const { server, id, proxy: gone } = link;
    return this.database.call(scopeOf(link), 'place_mcp_link', { server, id, gone, proxy });
  }

  claimRefresh(link: Link): Promise<boolean> {
    const { server, id, sealed_grant } = link;
    return this.database.call(scopeOf(link), 'claim_mcp_refresh', { server, id, sealed_grant });
  }

  /** Looks across owners: the id is unguessable, and the callback of an authorization knows nothing else. */
  async find(tenant: string, server: string, id: string): Promise<Link | undefined> {
    return (await this.ofServer(tenant, server, id))[0];
  }

  async ofServer(tenant: string, server: string, id?: string): Promise<Link[]> {
    const rows = await this.database.transaction(acrossOwners(tenant), (tx) =>
      tx.mcpLink.findMany({ where: { server, id } }),
    );
    return rows as Link[];
  }

  /** False if the link no longer holds what was `expected`. */
  update(link: Link, data: Change, expected: Sealed = {}, authorizedBy?: Caller): Promise<boolean> {
    const { server, id } = link;
    return this.database.transaction(scopeOf(link), async (tx) => {
      const { count } = await tx.mcpLink.updateMany({ where: { server, id, ...expected }, data });
      if (count > 0 && authorizedBy) await audit(tx, authorizedBy, 'mcp.authorize', `mcp-servers/${server}`);
      return count > 0;
    });
  }

  disconnect(caller: Caller, owner: Owner, server: string): Promise<void> {
    return this.database.transaction({ tenant: caller.tenant, owners: [owner] }, async (tx) => {
      const { count } = await tx.mcpLink.deleteMany({ where: { server, sealed_grant: { not: null } } });
      if (count > 0) await audit(tx, caller, 'mcp.disconnect', `mcp-servers/${server}`);
    });
  }

  noteReconnect(caller: Caller, server: string): Promise<void> {
    return this.database.transaction(tenantOnly(caller.tenant), (tx) =>
      audit(tx, caller, 'mcp.reconnect', `mcp-servers/${server}`),
    );
  }

  discarded(): Promise<PlacedLink[]> {
    return this.database.lookup('mcp_links_to_remove');
  }

  async forget({ tenant_id, id }: PlacedLink): Promise<void> {
    await this.database.transaction(tenantOnly(tenant_id), (tx) =>
      tx.discardedMcpLink.deleteMany({ where: { id } }),
    );
  }
}
