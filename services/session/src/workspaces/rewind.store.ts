import { Injectable } from '@nestjs/common';
import { audit } from '@tenon/audit';
import { type Caller, type EventData, scopeOf, type StoredEvent, TenonError } from '@tenon/contracts';
import { Database } from '@tenon/database';
import { ownWorkspace } from '../sessions/session-row.ts';
import type { Milestone } from './rewind-target.ts';
import type { WorkspaceRow } from './workspaces.store.ts';

interface LockedSession {
  last_seq: number;
  milestones: Milestone[];
  /** Null if the session has never used one. */
  workspace: WorkspaceRow | null;
}

/** Each holds a connection while the executor works, so only a few of the pool's may. */
const maxUnderWay = 3;

@Injectable()
export class RewindStore {
  private underWay = 0;

  constructor(private readonly database: Database) {}

  /** The session stays locked while `work` runs, so that no run starts on files that are half put back. */
  rewind(
    caller: Caller,
    id: string,
    work: (session: LockedSession) => Promise<EventData<'session.rewound'>>,
  ): Promise<StoredEvent> {
    if (this.underWay >= maxUnderWay) throw new TenonError('rate_limited', 'Too many rewinds are under way.');
    this.underWay++;
    const rewound = this.database.transaction(scopeOf(caller), async (tx) => {
      const [{ last_seq, workspace }] = await tx.$queryRaw<[Omit<LockedSession, 'milestones'>]>`
        select last_seq, open_workspace(owner, coalesce(workspace, ${ownWorkspace(id)})) as workspace
        from lock_session(${id})`;
      if ((await tx.run.count({ where: { session_id: id, ended_at: null } })) > 0)
        throw new TenonError('conflict', 'The session has an unfinished run. Cancel it, or wait for it.');
      const milestones = await tx.$queryRaw<Milestone[]>`
        select run_id, min(seq) as first, max(seq) as last, null as to_seq from events
          where session_id = ${id} and run_id is not null group by run_id having bool_or(type = 'run.started')
        union all
        select null, seq, seq, (data ->> 'to_seq')::int from events where session_id = ${id} and type = 'session.rewound'
        order by first`;
      const data = await work({ last_seq, workspace, milestones });
      await tx.$executeRaw`select append_event(${id}, null, 'session.rewound', ${JSON.stringify(data)}::json)`;
      await audit(tx, caller, 'session.rewind', id, data);
      const [{ events }] = await tx.$queryRaw<
        [{ events: [StoredEvent] }]
      >`select events_after(${id}, ${last_seq}::int) as events`;
      return events[0];
    });
    return rewound.finally(() => this.underWay--);
  }
}
