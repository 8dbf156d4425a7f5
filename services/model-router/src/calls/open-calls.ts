import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { type Attribution, TenonError } from '@tenon/contracts';
import { repeat } from '@tenon/runtime';
import type { Catalogue } from '../providers/catalogue.ts';
import { Catalogues } from '../providers/catalogues.ts';
import { BudgetsStore } from '../usage/budgets.store.ts';
import type { Call } from './call.ts';

const watchMs = 1000;

type Work<Result> = (call: Call) => Promise<Result>;

/** Gives each call its configuration, and stops the calls of a tenant that is suspended. */
@Injectable()
export class OpenCalls implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly open = new Map<AbortController, string>();
  private stopWatching?: () => Promise<void>;

  constructor(
    private readonly catalogues: Catalogues,
    private readonly store: BudgetsStore,
  ) {}

  onApplicationBootstrap(): void {
    this.stopWatching = repeat('checking for suspended tenants', watchMs, () => this.stopSuspended());
  }

  async onModuleDestroy(): Promise<void> {
    await this.stopWatching?.();
  }

  async run<Result>(who: Attribution, signal: AbortSignal, work: Work<Result>): Promise<Result> {
    const { caller, origin, config_version } = who;
    const stop = new AbortController();
    const callWith = (catalogue: Catalogue, unconfirmed: boolean): Call => ({
      caller,
      origin,
      catalogue,
      unconfirmed,
      signal: stop.signal,
    });
    signal.addEventListener('abort', () => stop.abort(signal.reason));
    signal.throwIfAborted();
    this.open.set(stop, caller.tenant);
    try {
      // Asking for the latest version costs a round trip. Under a budget, the reservation can ask instead.
      const cached = config_version === undefined && (await this.catalogues.at(caller.tenant, 0));
      if (cached && cached.mayHaveBudget(caller)) {
        const hopeful = callWith(cached, true);
        try {
          return await ifActive(hopeful, work);
        } catch (error) {
          if (!hopeful.unconfirmed) throw error;
          if ((await this.catalogues.at(caller.tenant)).config.version === cached.config.version) throw error;
        }
      }
      return await ifActive(callWith(await this.catalogues.at(caller.tenant, config_version), false), work);
    } finally {
      this.open.delete(stop);
    }
  }

  private async stopSuspended(): Promise<void> {
    if (this.open.size === 0) return;
    const stopped = await this.store.stoppedAmong([...new Set(this.open.values())]);
    for (const [stop, tenant] of this.open) if (stopped.includes(tenant)) stop.abort(suspended());
  }
}

function ifActive<Result>(call: Call, work: Work<Result>): Promise<Result> {
  if (call.catalogue.config.tenant.status !== 'active') throw suspended();
  return work(call);
}

function suspended(): TenonError {
  return new TenonError('forbidden', 'This tenant is suspended.');
}
