import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { claimRuns, type WorkerSignal, workerSignals } from '@tenon/contracts';
import { Jobs } from '@tenon/jobs';
import { counter, drainSeconds, Environment, pause, repeat } from '@tenon/runtime';
import { z } from 'zod';
import { Feed } from '../runs/feed.ts';
import type { ActiveRun } from './active-run.ts';
import { Lease } from './lease.ts';
import { type Claim, LeasesStore } from './leases.store.ts';
import { RunDriver } from './run-driver.ts';

const WorkerVariables = z.object({
  TENON_WORKER_RUNS: z.coerce.number().int().min(1).default(2000),
});

/** A quarter of a lease, so that three renewals may be late. */
const beatMs = 2000;

const recoveries = counter('tenon_run_recoveries', 'Claims of runs that have lost a worker');
recoveries.add(0);

interface Held {
  lease: Lease;
  active?: ActiveRun;
  done?: Promise<void>;
}

/** This replica's share of the runs: claims them, keeps their leases alive, and recovers those of dead replicas. */
@Injectable()
export class Worker implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly variables: z.infer<typeof WorkerVariables>;
  private readonly held = new Set<Held>();
  private timers: (() => Promise<void>)[] = [];
  private stopping = false;

  constructor(
    private readonly environment: Environment,
    private readonly store: LeasesStore,
    private readonly driver: RunDriver,
    private readonly feed: Feed,
    private readonly jobs: Jobs,
    private readonly bus: Bus,
  ) {
    this.variables = environment.read(WorkerVariables);
  }

  get load(): number {
    return this.held.size;
  }

  get hasRoom(): boolean {
    return !this.stopping && this.held.size < this.variables.TENON_WORKER_RUNS;
  }

  onApplicationBootstrap(): void {
    this.bus.subscribe(workerSignals, (signal) => this.receive(signal));
    this.jobs.work(claimRuns, 2, () => this.claimWaiting());
    this.timers = [
      repeat('renewing leases', beatMs, () => this.renew()),
      // Claims here, not through a job, so that runs go on while Valkey is down.
      repeat('sweeping leases', beatMs / 2, async () => (await this.store.sweep()) && this.claimWaiting()),
    ];
  }

  /** Gives runs a moment to finish, and hands the rest to other replicas or to the next start. */
  async onModuleDestroy(): Promise<void> {
    this.stopping = true;
    const allDone = (): Promise<unknown> => Promise.all([...this.held].map(async ({ done }) => done));
    await Promise.race([allDone(), pause(drainSeconds(this.environment) * 1000)]);
    for (const { lease } of this.held) lease.handOver();
    await allDone();
    await Promise.all(this.timers.map((stop) => stop()));
  }

  start(claim: Claim): void {
    const held: Held = { lease: new Lease(claim, this.store, this.feed) };
    if (this.stopping) held.lease.handOver();
    if (claim.run.recoveries > 0) recoveries.add(1);
    this.held.add(held);
    this.feed.stored(claim.run.tenant_id, claim.events);
    held.done = this.driver
      .drive(claim, held.lease, (run) => (held.active = run))
      .finally(() => this.held.delete(held));
  }

  private async claimWaiting(): Promise<void> {
    // A claim that fails lost a race to another worker, which then carries on.
    while (this.hasRoom) {
      const turn = await this.store.nextInTurn();
      const claim = turn && (await this.store.claim(turn));
      if (!claim) return;
      this.start(claim);
    }
  }

  private async renew(): Promise<void> {
    const leases = [...this.held].map(({ lease }) => lease);
    if (leases.length === 0) return;
    const rows = await this.store.renew(leases.map(({ run }) => run));
    const renewed = new Map(rows.map((row) => [`${row.id}/${row.lease}`, row]));
    for (const lease of leases) {
      const row = renewed.get(`${lease.run.id}/${lease.run.lease}`);
      if (!row) lease.lose();
      else if (row.cancel_requested) lease.cancel();
    }
  }

  private receive(signal: WorkerSignal): void {
    for (const { lease, active } of this.held) {
      if (lease.run.session_id !== signal.session_id || lease.run.tenant_id !== signal.tenant) continue;
      if (signal.type === 'resend') active?.resend();
      else if (signal.run_id === lease.run.id) lease.cancel();
    }
  }
}
