import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { newId, slotsGranted } from '@tenon/contracts';
import { log, repeat } from '@tenon/runtime';
import { ProviderFailure } from '../protocols/provider-failure.ts';
import type { Target } from '../providers/catalogue.ts';
import { timeoutsOf } from './exchange.ts';
import { type SlotId, SlotsStore } from './slots.store.ts';

const renewMs = 1000;

interface Place {
  slot: SlotId;
  attempt: AbortController;
  joined: boolean;
  grant(): void;
}

/**
 * Holds a provider to its `max_concurrency`, first come first served over all replicas. The queue is in
 * Postgres, since a count in Valkey could be emptied while requests are under way.
 */
@Injectable()
export class Slots implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly places = new Map<string, Place>();
  private stopRenewing?: () => Promise<void>;

  constructor(
    private readonly store: SlotsStore,
    private readonly bus: Bus,
  ) {}

  onApplicationBootstrap(): void {
    this.bus.subscribe(slotsGranted, (ids) => this.grant(ids));
    this.stopRenewing = repeat('renewing provider slots', renewMs, () => this.renew());
  }

  async onModuleDestroy(): Promise<void> {
    await this.stopRenewing?.();
  }

  async inTurn<Result>(
    tenant: string,
    target: Target,
    attempt: AbortController,
    work: () => Promise<Result>,
  ): Promise<Result> {
    const { name, max_concurrency } = target.provider;
    if (!max_concurrency) return work();

    const slot = { tenant, id: newId('slot'), lane: `${target.offered ? '' : tenant}/${name}` };
    const { promise: turn, resolve: grant } = Promise.withResolvers<void>();
    const place = { slot, attempt, joined: false, grant };
    const { queue_ms } = timeoutsOf(target);
    const giveUp = (): void =>
      attempt.abort(
        new ProviderFailure(`no free slot within ${queue_ms} ms (timeouts.queue_ms)`, { retryable: false }),
      );
    let patience: NodeJS.Timeout | undefined;
    attempt.signal.addEventListener('abort', () => grant());
    this.places.set(slot.id, place);
    try {
      this.grant(await this.store.join(slot, max_concurrency));
      place.joined = true;
      patience = setTimeout(giveUp, queue_ms);
      await turn;
      clearTimeout(patience);
      attempt.signal.throwIfAborted();
      return await work();
    } finally {
      this.places.delete(slot.id);
      await this.leave(slot);
    }
  }

  private grant(ids: string[]): void {
    for (const id of ids) this.places.get(id)?.grant();
  }

  private async leave(slot: SlotId): Promise<void> {
    try {
      const granted = await this.store.leave(slot);
      if (granted.length > 0) this.bus.publish(slotsGranted, granted);
    } catch (err) {
      log.warn({ err }, 'left a provider slot to expire');
    }
  }

  /** Also makes up for a lost broadcast, and for a replica that died holding a slot. */
  private async renew(): Promise<void> {
    const places = [...this.places.values()].filter(({ joined }) => joined);
    if (places.length === 0) return;
    const { kept, granted } = await this.store.renew(places.map(({ slot }) => slot));
    const alive = new Set(kept);
    for (const { slot, attempt } of places) {
      if (!alive.has(slot.id) && this.places.has(slot.id))
        attempt.abort(new ProviderFailure('a slot that expired while the router was stalled'));
    }
    this.grant(granted);
  }
}
