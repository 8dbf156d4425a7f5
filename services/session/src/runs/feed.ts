import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { claimRuns, type LiveBatch, sessionFeed, type StoredEvent } from '@tenon/contracts';
import { Jobs } from '@tenon/jobs';
import { countEvent } from './metrics.ts';

/** Spreads news of what has been committed. All of it may be lost: followers and the sweep read Postgres too. */
@Injectable()
export class Feed {
  constructor(
    private readonly bus: Bus,
    private readonly jobs: Jobs,
  ) {}

  stored(tenant: string, events: StoredEvent[]): void {
    events.forEach(countEvent);
    if (events[0]) this.bus.publish(sessionFeed(tenant, events[0].session_id), { stored: events });
  }

  live(tenant: string, session: string, batch: LiveBatch): void {
    this.bus.publish(sessionFeed(tenant, session), batch);
  }

  /** A queued run may be able to start. */
  wakeWorkers(): void {
    this.jobs.wake(claimRuns, null);
  }
}
