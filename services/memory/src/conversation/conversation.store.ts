import { Injectable } from '@nestjs/common';
import type { Owner, Scope } from '@tenon/contracts';
import { acrossOwners, Database } from '@tenon/database';
import type { Recent } from './digest.ts';

export type Period = { from: string; to: string };

export interface ActiveSession {
  session_id: string;
  owner: Owner;
  /** Of its last turn in the period. */
  at: string;
}

@Injectable()
export class ConversationStore {
  constructor(private readonly database: Database) {}

  recent(
    scope: Scope,
    args: { timezone: string; conversation: boolean; expired: string },
  ): Promise<Recent[]> {
    return this.database.call(scope, 'recent_memories', args);
  }

  tenantsWithExpired(defaultDays: number): Promise<string[]> {
    return this.database.lookup('tenants_with_expired_turns', { default_days: defaultDays });
  }

  /** Returns how many it deleted. */
  expire(tenant: string, expired: string, limit: number): Promise<number> {
    return this.database.call(acrossOwners(tenant), 'expire_turns', { expired, limit });
  }

  unarchived(tenant: string, period: Period): Promise<ActiveSession[]> {
    return this.database.call(acrossOwners(tenant), 'sessions_to_archive', period);
  }

  turns(tenant: string, { owner, session_id }: ActiveSession, period: Period): Promise<string[]> {
    return this.database.call({ tenant, owners: [owner] }, 'read_turns', { session: session_id, ...period });
  }
}
