import { Injectable } from '@nestjs/common';
import type { PastTurn } from '@tenon/contracts';
import { acrossOwners, Database } from '@tenon/database';

export interface ClaimedRuns {
  ids: string[];
  config_version: number;
  /** Those whose session still exists. */
  runs: (Omit<PastTurn, 'content'> & { agent: string; content: string | null })[];
}

@Injectable()
export class UnindexedRunsStore {
  constructor(private readonly database: Database) {}

  tenants(): Promise<string[]> {
    return this.database.lookup('tenants_with_unindexed_runs');
  }

  claim(tenant: string, limit: number, characters: number): Promise<ClaimedRuns> {
    return this.database.call(acrossOwners(tenant), 'claim_unindexed_runs', { limit, characters });
  }

  finish(tenant: string, ids: string[]): Promise<void> {
    return this.database.call(acrossOwners(tenant), 'mark_runs_indexed', { ids });
  }
}
