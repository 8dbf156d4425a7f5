import { Injectable, type OnModuleInit } from '@nestjs/common';
import { gauge } from '@tenon/runtime';
import { LeasesStore } from './leases.store.ts';
import { Worker } from './worker.ts';

/** Read at each scrape, so that they cost nothing where nobody scrapes. */
@Injectable()
export class WorkerMetrics implements OnModuleInit {
  constructor(
    private readonly worker: Worker,
    private readonly store: LeasesStore,
  ) {}

  onModuleInit(): void {
    gauge('tenon_runs_active', 'Runs that this replica works on').addCallback((result) =>
      result.observe(this.worker.load),
    );
    gauge(
      'tenon_run_queue_age_seconds',
      'Age of the oldest run that could start, by what it waits for',
    ).addCallback(async (result) => {
      for (const [waits_for, age] of Object.entries(await this.store.queueAges()))
        result.observe(age, { waits_for });
    });
  }
}
