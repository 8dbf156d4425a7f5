import { Injectable } from '@nestjs/common';
import {
  type NewEvent,
  notFound,
  type Page,
  type PageQuery,
  type Run,
  type Scope,
  type StoredEvent,
  toPage,
  type WhenBusy,
} from '@tenon/contracts';
import { Database } from '@tenon/database';
import type { Claim } from '../worker/leases.store.ts';
import { RecentHistories } from './recent-histories.ts';
import { type RunRow, toRun } from './run-row.ts';

export type Acceptance = {
  session: string;
  run: Pick<RunRow, 'id' | 'kind' | 'caller' | 'options' | 'usage'> & { trace?: string };
  event: NewEvent;
  when_busy: WhenBusy;
  idempotency: { owner: string; key: string; request_hash: string } | null;
  claim: boolean;
};

interface Accepted {
  run: RunRow;
  created: boolean;
  events: StoredEvent[];
  interrupted?: string | null;
  claim?: Claim | null;
}

/** The transactions are in prisma/functions/runs.sql. */
@Injectable()
export class RunsStore {
  private readonly recent = new RecentHistories();

  constructor(private readonly database: Database) {}

  async accept(scope: Scope, acceptance: Acceptance): Promise<Accepted> {
    const remembered = this.recent.of(scope.tenant, acceptance.session);
    const accepted = await this.database.callInConvoy<Accepted>(scope, 'accept_run', {
      ...acceptance,
      remembered: remembered?.run ?? null,
    });
    return { ...accepted, claim: accepted.claim && this.recent.complete(accepted.claim, remembered) };
  }

  cancel(scope: Scope, run: string): Promise<{ run: RunRow; events: StoredEvent[] }> {
    return this.database.call(scope, 'cancel_run', { run });
  }

  async get(scope: Scope, run: string): Promise<Run> {
    return toRun(
      (await this.database.call<RunRow | null>(scope, 'find_run', { run })) ?? notFound('run', run),
    );
  }

  async list(scope: Scope, session: string, { cursor, limit }: PageQuery): Promise<Page<Run>> {
    const rows = await this.database.call<RunRow[] | null>(scope, 'list_runs', {
      session,
      before: cursor,
      limit: limit + 1,
    });
    return toPage((rows ?? notFound('session', session)).map(toRun), limit, ({ id }) => id);
  }
}
