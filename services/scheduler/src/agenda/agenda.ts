import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { type Duty, dutyDue } from '@tenon/contracts';
import { Jobs } from '@tenon/jobs';
import { Environment, log, repeat } from '@tenon/runtime';
import { z } from 'zod';
import { AgendaStore } from './agenda.store.ts';

const AgendaVariables = z.object({
  TENON_SCHEDULER_HISTORY_DAYS: z.coerce.number().int().min(1).default(30),
});

const sweepMs = 250;
const turnsAtOnce = 8;

/** Does one batch of a tenant's due rows. True if there may be more. */
type Turn = (tenant: string) => Promise<boolean>;

/**
 * Gives each tenant's due work its turn. What is about to fall due becomes a delayed job, which one replica
 * gets on time. What is already due the sweep takes up itself, so an empty or absent Valkey costs one sweep.
 */
@Injectable()
export class Agenda implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly historyDays: number;
  private readonly turns = new Map<Duty['kind'], Turn>();
  /** In order of arrival. A tenant with more to do goes to the back, so that none holds up the others. */
  private readonly waiting = new Map<string, Duty>();
  private readonly active = new Map<string, Promise<void>>();
  private timers: (() => Promise<void>)[] = [];
  private stopping = false;

  constructor(
    environment: Environment,
    private readonly store: AgendaStore,
    private readonly jobs: Jobs,
  ) {
    this.historyDays = environment.read(AgendaVariables).TENON_SCHEDULER_HISTORY_DAYS;
  }

  onApplicationBootstrap(): void {
    this.jobs.work(dutyDue, turnsAtOnce, async (duty) => this.take(duty));
    this.timers = [
      repeat('sweeping the agenda', sweepMs, () => this.sweep()),
      repeat('pruning history', 3_600_000, async () => {
        while (!this.stopping && (await this.store.prune(this.historyDays)));
      }),
    ];
  }

  async onModuleDestroy(): Promise<void> {
    this.stopping = true;
    await Promise.all([...this.timers.map((stop) => stop()), ...this.active.values()]);
  }

  on(kind: Duty['kind'], turn: Turn): void {
    this.turns.set(kind, turn);
  }

  /** Has some replica look at a tenant's rows now. */
  wake(duty: Duty): void {
    this.jobs.wake(dutyDue, duty);
  }

  /** Has this replica do so. */
  take(duty: Duty): void {
    this.waiting.set(`${duty.kind} ${duty.tenant}`, duty);
    this.startTurns();
  }

  private async sweep(): Promise<void> {
    for (const { kind, tenant, at, in_ms } of await this.store.upcoming(sweepMs * 2)) {
      const jobId = `${kind}-${tenant}-${Date.parse(at)}`;
      if (in_ms > 0) this.jobs.wake(dutyDue, { kind, tenant }, { delay: in_ms, jobId });
      else this.take({ kind, tenant });
    }
  }

  private startTurns(): void {
    for (const [key, duty] of this.waiting) {
      if (this.stopping || this.active.size >= turnsAtOnce) return;
      const turn = this.turns.get(duty.kind);
      if (!turn || this.active.has(key)) continue;
      this.waiting.delete(key);
      const done = turn(duty.tenant)
        .then((more) => void (more && this.waiting.set(key, duty)))
        .catch((err: unknown) => log.warn({ err, ...duty }, 'left due work for the next sweep'))
        .finally(() => {
          this.active.delete(key);
          this.startTurns();
        });
      this.active.set(key, done);
    }
  }
}
