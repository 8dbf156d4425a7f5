import { Injectable } from '@nestjs/common';
import type { Duty } from '@tenon/contracts';
import { Database } from '@tenon/database';

/** The scheduler's view across tenants. The functions are in prisma/functions/scheduler.sql. */
@Injectable()
export class AgendaStore {
  constructor(private readonly database: Database) {}

  upcoming(ahead_ms: number): Promise<(Duty & { at: string; in_ms: number })[]> {
    return this.database.lookup('scheduler_agenda', { ahead_ms });
  }

  /** True if there may be more to delete. */
  prune(days: number): Promise<boolean> {
    return this.database.lookup('prune_scheduler', { days });
  }
}
