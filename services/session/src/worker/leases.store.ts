import { Injectable } from '@nestjs/common';
import type { NewEvent, Owner, StoredEvent, Usage } from '@tenon/contracts';
import { Database } from '@tenon/database';
import type { AuditNote, HistoryEvent, Outcome, RulesVersion, Start } from '../loop/run.ts';
import type { RunRow } from '../runs/run-row.ts';
import type { SessionRow } from '../sessions/session-row.ts';

/** A leased run, with all that its worker needs. */
export interface Claim {
  run: RunRow;
  session: SessionRow;
  config_version: number;
  history: HistoryEvent[];
  history_bytes: number;
  /** Whether `history` is only what follows the part that this replica remembers. */
  continues: boolean;
  /** What the claim itself appended. */
  events: StoredEvent[];
}

export type Progress = {
  events: NewEvent[];
  usage: Usage;
  revision: number | null;
  take_input: boolean;
  outcome: Outcome | null;
  audit: AuditNote[] | null;
  start: Start | null;
};

export interface Advanced {
  events: StoredEvent[];
  released: boolean;
  started: boolean;
  /** Null after a write with an outcome. */
  rules: RulesVersion | null;
  cancel_requested: boolean;
  others_queued: boolean;
}

interface Turn {
  tenant_id: string;
  session_id: string;
  owner: Owner;
}

/** The transactions are in prisma/functions/claims.sql and runs.sql. */
@Injectable()
export class LeasesStore {
  constructor(private readonly database: Database) {}

  nextInTurn(): Promise<Turn | null> {
    return this.database.lookup('next_in_turn');
  }

  claim({ tenant_id, owner, session_id }: Turn): Promise<Claim | null> {
    return this.database.call({ tenant: tenant_id, owners: [owner] }, 'claim_run', { session: session_id });
  }

  /** Null if the lease is gone. Nothing was written then. */
  advance({ tenant_id, owner, session_id, id, lease }: RunRow, progress: Progress): Promise<Advanced | null> {
    const args = { session: session_id, run: id, lease, ...progress };
    return this.database.callInConvoy({ tenant: tenant_id, owners: [owner] }, 'advance_run', args);
  }

  renew(runs: RunRow[]): Promise<{ id: string; lease: number; cancel_requested: boolean }[]> {
    return this.database.lookupUrgently('renew_leases', {
      leases: runs.map(({ tenant_id, id, lease }) => ({ tenant_id, id, lease })),
    });
  }

  /** In seconds. */
  queueAges(): Promise<Record<'worker' | 'tenant_limit', number>> {
    return this.database.lookup('queue_ages');
  }

  /** Returns whether any run is queued. */
  sweep(): Promise<boolean> {
    return this.database.lookup('sweep_leases');
  }
}
