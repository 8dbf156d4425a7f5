import { Injectable } from '@nestjs/common';
import {
  type ActivityQuery,
  type Caller,
  describeOwner,
  longestTimeline,
  notFound,
  type Page,
  type RunActivity,
  type Scope,
  scopeOf,
  toPage,
} from '@tenon/contracts';
import { acrossOwners, Database } from '@tenon/database';
import type { Mark } from './timeline.ts';

type Row = Omit<RunActivity, 'group' | `${string}_at`> & {
  owner: string;
  created_at: Date;
  started_at: Date | null;
  ended_at: Date | null;
};

function visibleTo(caller: Caller): Scope {
  return caller.role === 'admin' || caller.role === 'auditor' ? acrossOwners(caller.tenant) : scopeOf(caller);
}

/** It may look across owners, so its queries name each field, and none that holds content. */
@Injectable()
export class ActivityStore {
  constructor(private readonly database: Database) {}

  async list(caller: Caller, query: ActivityQuery): Promise<Page<RunActivity>> {
    return toPage(await this.find(caller, { ...query, limit: query.limit + 1 }), query.limit, ({ id }) => id);
  }

  async get(caller: Caller, id: string): Promise<RunActivity> {
    const [run] = await this.find(caller, { id, limit: 1 });
    return run ?? notFound('run', id);
  }

  /** Enough for a full timeline, in which a row takes two events at most. */
  marks(caller: Caller, run: string, types: string[]): Promise<Mark[]> {
    return this.database.transaction(
      visibleTo(caller),
      (tx) => tx.$queryRaw<Mark[]>`
        select e.seq, e.type, e.at, d.call_id, d.child_run_id, coalesce(d.name, d.agent) as name, d.status
        from runs r join events e on e.session_id = r.session_id and e.seq > r.after_seq and e.run_id = r.id,
          json_to_record(e.data) as d (call_id text, child_run_id text, name text, agent text, status text)
        where r.id = ${run} and e.type = any (${types}) order by e.seq limit ${2 * longestTimeline + 2}`,
    );
  }

  private async find(caller: Caller, query: ActivityQuery & { id?: string }): Promise<RunActivity[]> {
    const { id = null, cursor = null, status = null, agent = null, user = null, session_id = null } = query;
    const rows = await this.database.transaction(
      visibleTo(caller),
      (tx) => tx.$queryRaw<Row[]>`
        select r.id, r.session_id, s.agent, r.owner, r.caller ->> 'user' as "user", r.kind, r.status,
          r.error ->> 'code' as error_code, r.usage, r.created_at, r.started_at, r.ended_at
        from runs r join sessions s on s.id = r.session_id
        where (${id}::text is null or r.id = ${id}) and (${cursor}::text is null or r.id < ${cursor})
          and (${status}::text is null or r.status = ${status}) and (${agent}::text is null or s.agent = ${agent})
          and (${user}::text is null or r.caller ->> 'user' = ${user})
          and (${session_id}::text is null or r.session_id = ${session_id})
        order by r.id desc limit ${query.limit}`,
    );
    return rows.map(({ owner, created_at, started_at, ended_at, ...run }) => ({
      ...run,
      group: describeOwner(owner).group,
      created_at: created_at.toISOString(),
      started_at: started_at?.toISOString() ?? null,
      ended_at: ended_at?.toISOString() ?? null,
    }));
  }
}
