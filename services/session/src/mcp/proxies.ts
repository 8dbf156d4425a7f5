import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { closeMcpLink, findMcpProxy, hasCode, notFound, type Plane, type TenonError } from '@tenon/contracts';
import { repeat } from '@tenon/runtime';
import { type Link, LinksStore, type PlacedLink } from './links.store.ts';

export interface ProxyAddress {
  plane: Plane;
  address?: string;
}

/** NATS knew of no proxy at the address, so none has seen the request. */
export function wasNotDelivered(error: unknown): error is TenonError {
  return hasCode(error, 'unavailable') && error.details?.undelivered === true;
}

/** Knows which proxy holds which link. */
@Injectable()
export class Proxies implements OnModuleInit, OnModuleDestroy {
  private stopRemoving?: () => Promise<void>;

  constructor(
    private readonly store: LinksStore,
    private readonly bus: Bus,
  ) {}

  onModuleInit(): void {
    this.stopRemoving = repeat('removing MCP links', 10_000, () => this.removeDiscarded());
  }

  async onModuleDestroy(): Promise<void> {
    await this.stopRemoving?.();
  }

  /** Sends to the link's proxy. A link whose proxy is gone moves to any other of its plane. */
  async reach<T>(link: Link, send: (at: ProxyAddress) => Promise<T>): Promise<T> {
    const { plane, proxy } = link;
    try {
      if (proxy !== null) return await send({ plane, address: proxy });
    } catch (error) {
      if (!wasNotDelivered(error)) throw error;
    }
    const other = await this.bus.call(findMcpProxy, null, { plane }).catch((error: TenonError) => {
      throw Object.assign(error, { details: { undelivered: true } });
    });
    link.proxy = (await this.store.place({ ...link, proxy }, other)) ?? notFound('mcp server', link.server);
    return send({ plane, address: link.proxy });
  }

  /** A proxy that is away has no connections to close. */
  async closeAll(tenant: string, server: string): Promise<void> {
    const placed = (await this.store.ofServer(tenant, server)).filter(({ proxy }) => proxy !== null);
    await Promise.allSettled(placed.map((link) => this.close(link, false)));
  }

  /** One whose plane has no proxy now stays on the list for the next pass. */
  async removeDiscarded(): Promise<void> {
    const removals = (await this.store.discarded()).map(async (link) => {
      await this.close(link, true).catch((error: unknown) => {
        // A proxy that has restarted has a new address, and the same disk.
        if (wasNotDelivered(error)) return this.close({ ...link, proxy: null }, true);
        throw error;
      });
      await this.store.forget(link);
    });
    await Promise.allSettled(removals);
  }

  private close({ tenant_id: tenant, id, plane, proxy }: PlacedLink, erase: boolean): Promise<null> {
    return this.bus.call(closeMcpLink, { tenant, link: id, erase }, { plane, address: proxy ?? undefined });
  }
}
