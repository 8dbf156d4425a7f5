import { LRUCache } from 'lru-cache';
import type { HistoryEvent } from '../loop/run.ts';
import type { Claim } from '../worker/leases.store.ts';

/** A session's history as it was before a run. */
export interface Remembered {
  run: string;
  events: HistoryEvent[];
  bytes: number;
}

/** A shorter history is read as fast as it is checked. */
const leastBytes = 8000;

/**
 * Spares the next turn of a long session from reading all of it again. Events never change, and Postgres
 * decides at each claim whether what is remembered still holds.
 */
export class RecentHistories {
  private readonly sessions = new LRUCache<string, Remembered>({
    maxSize: 16e6,
    maxEntrySize: 2e6,
    sizeCalculation: ({ bytes }) => bytes,
    ttl: 300_000,
    ttlAutopurge: true,
  });

  of(tenant: string, session: string): Remembered | undefined {
    return this.sessions.get(`${tenant}/${session}`);
  }

  /** Gives the claim its whole history, and remembers that. */
  complete(claim: Claim, remembered?: Remembered): Claim {
    const { run, session } = claim;
    const before = claim.continues ? remembered : undefined;
    const events = [...(before?.events ?? []), ...claim.history];
    const bytes = (before?.bytes ?? 0) + claim.history_bytes;
    // A run that had to wait has more behind it than was there when it was accepted.
    if (bytes >= leastBytes && run.after_seq === session.last_seq)
      this.sessions.set(`${run.tenant_id}/${session.id}`, { run: run.id, events, bytes });
    return { ...claim, history: events };
  }
}
