import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  accessChanged,
  type Caller,
  removeWorkspace,
  tenantErased,
  TenonError,
  workerSignals,
} from '@tenon/contracts';
import { Jobs } from '@tenon/jobs';
import { log, pause, repeat } from '@tenon/runtime';
import { Sealer } from '../audit/sealer.ts';
import { type Erasure, ErasuresStore } from './erasures.store.ts';

/** Suspends, drains and purges. Every step is safe to repeat, so any gateway finishes what another began. */
@Injectable()
export class Eraser implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly underWay = new Map<string, Promise<void>>();
  private readonly stopping = new AbortController();
  private stopSweeping?: () => Promise<void>;

  constructor(
    private readonly store: ErasuresStore,
    private readonly sealer: Sealer,
    private readonly jobs: Jobs,
    private readonly bus: Bus,
  ) {}

  onApplicationBootstrap(): void {
    this.stopSweeping = repeat('finishing erasures', 10_000, async () => {
      for (const erasure of await this.store.sweep())
        await this.finish(erasure).catch((err: unknown) =>
          log.warn({ err, tenant: erasure.tenant }, 'an erasure will be tried again'),
        );
    });
  }

  async onModuleDestroy(): Promise<void> {
    this.stopping.abort(new TenonError('unavailable', 'The gateway is stopping. The erasure will go on.'));
    await this.stopSweeping?.();
  }

  /** False if there is no such subject. */
  async erase(caller: Caller, erasure: Erasure): Promise<boolean> {
    if (!(await this.store.begin(caller, erasure))) return false;
    this.bus.publish(accessChanged, { tenant: erasure.tenant });
    await this.finish(erasure);
    return true;
  }

  private finish(erasure: Erasure): Promise<void> {
    const key = JSON.stringify([erasure.tenant, erasure.subject, !!erasure.purged]);
    const work = this.underWay.get(key) ?? this.work(erasure).finally(() => this.underWay.delete(key));
    this.underWay.set(key, work);
    return work;
  }

  private async work(erasure: Erasure): Promise<void> {
    const { tenant, subject, purged } = erasure;
    if (!purged) await this.drain(erasure);
    if (!purged && subject !== 'tenant') await this.sealer.redact(tenant, subject.slice('user:'.length));
    await this.store.purge(erasure);
    this.bus.publish(accessChanged, { tenant });
    if (subject === 'tenant') this.bus.publish(tenantErased, { tenant });
    // The counters expire within a minute anyway.
    if (!purged) await this.dropCounters(erasure).catch(() => {});
    await this.removeWorkspaces(tenant);
  }

  private async drain(erasure: Erasure): Promise<void> {
    for (;;) {
      const { running, drained } = await this.store.drain(erasure);
      for (const run of running)
        this.bus.publish(workerSignals, { type: 'cancel', tenant: erasure.tenant, ...run });
      if (drained) return;
      await pause(200, this.stopping.signal);
    }
  }

  private async dropCounters({ tenant, subject }: Erasure): Promise<void> {
    const { redis } = this.jobs;
    if (subject !== 'tenant') return void (await redis.unlink(`tenon:rate:${tenant}:${subject}`));
    for await (const keys of redis.scanStream({ match: `tenon:*${tenant}*`, count: 1000 }) as AsyncIterable<
      string[]
    >)
      if (keys.length > 0) await redis.unlink(keys);
  }

  /** So that the files are gone when the caller is answered. Session's sweep waits for an executor that is away. */
  private async removeWorkspaces(tenant: string): Promise<void> {
    const away = new Set<string>();
    for (let after = ''; !this.stopping.signal.aborted;) {
      const places = await this.store.discardedWorkspaces(tenant, after);
      if (places.length === 0) return;
      const removed: string[] = [];
      const removals = places
        .filter(({ executor }) => !away.has(executor))
        .map(({ id, plane, executor }) =>
          this.bus.call(removeWorkspace, { tenant, workspace: id }, { plane, address: executor }).then(
            () => removed.push(id),
            () => away.add(executor),
          ),
        );
      await Promise.all(removals);
      await this.store.forgetWorkspaces(tenant, removed);
      after = places.at(-1)?.id ?? after;
    }
  }
}
