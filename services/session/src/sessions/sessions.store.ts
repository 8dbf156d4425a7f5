import { Injectable } from '@nestjs/common';
import {
  describeOwner,
  type NewEvent,
  newId,
  notFound,
  type Page,
  type PageQuery,
  type Scope,
  type Session,
  type StoredEvent,
  toPage,
} from '@tenon/contracts';
import { Database, pageOf, type Prisma, type Rows } from '@tenon/database';
import { metadataConditions } from './metadata-conditions.ts';
import { ownWorkspace, type SessionRow } from './session-row.ts';

@Injectable()
export class SessionsStore {
  constructor(private readonly database: Database) {}

  async create(scope: Scope, session: object, events: NewEvent[]): Promise<Session> {
    return toSession(
      await this.database.callInConvoy<SessionRow>(scope, 'create_session', { session, events }),
    );
  }

  async get(scope: Scope, id: string): Promise<Session> {
    const row = await this.database.transaction(scope, (tx) => tx.session.findFirst({ where: { id } }));
    return toSession(row ?? notFound('session', id));
  }

  async list(
    scope: Scope,
    page: PageQuery & { agent?: string; parent_id?: string },
    agents?: string[],
  ): Promise<Page<Session>> {
    const query = pageOf(page, 'id', 'desc');
    const where = {
      ...query.where,
      owner: { in: [...scope.owners] },
      agent: page.agent ?? { in: agents },
      AND: metadataConditions(page),
      parent_id: page.parent_id ?? null,
    };
    const rows = await this.database.transaction(scope, (tx) => tx.session.findMany({ ...query, where }));
    return toPage(rows.map(toSession), page.limit, ({ id }) => id);
  }

  /** Those of the sessions that have one of the agents. */
  async withAgents(scope: Scope, ids: string[], agents: string[]): Promise<Set<string>> {
    const where = { id: { in: ids }, agent: { in: agents } };
    const rows = await this.database.transaction(scope, (tx) =>
      tx.session.findMany({ where, select: { id: true } }),
    );
    return new Set(rows.map(({ id }) => id));
  }

  async update(scope: Scope, id: string, changes: object): Promise<Session> {
    const data = { ...changes, updated_at: new Date() } as Prisma.SessionUpdateManyMutationInput;
    const [row] = await this.database.transaction(scope, (tx) =>
      tx.session.updateManyAndReturn({ where: { id }, data }),
    );
    return toSession(row ?? notFound('session', id));
  }

  delete(scope: Scope, id: string): Promise<Rows.Session> {
    return this.database.transaction(scope, async (tx) => {
      const row = (await tx.session.findFirst({ where: { id } })) ?? notFound('session', id);
      await tx.session.deleteMany({ where: { id } });
      await tx.workspace.deleteMany({ where: { owner: row.owner, name: ownWorkspace(id) } });
      return row;
    });
  }

  fork(
    scope: Scope,
    session: string,
    options: { through_seq?: number; title?: string },
  ): Promise<SessionRow> {
    const args = { session, id: newId('ses'), through: options.through_seq, title: options.title };
    return this.database.call<SessionRow>(scope, 'fork_session', args);
  }

  async events(scope: Scope, session: string, after: number, limit: number): Promise<Page<StoredEvent>> {
    type Found = { events: StoredEvent[]; last_seq: number } | null;
    const found = await this.database.call<Found>(scope, 'list_events', { session, after, limit });
    const { events, last_seq } = found ?? notFound('session', session);
    const reached = events.at(-1)?.seq ?? after;
    return { data: events, next_cursor: reached < last_seq ? String(reached) : null };
  }
}

export function toSession(row: SessionRow | Rows.Session): Session {
  const { id, agent, revision, title, model, workspace, active_run_id, last_seq, forked_from } = row;
  return {
    id,
    agent,
    revision,
    title,
    model,
    reasoning_effort: row.reasoning_effort as Session['reasoning_effort'],
    ...describeOwner(row.owner),
    workspace,
    permissions: { mode: row.permission_mode as SessionRow['permission_mode'] },
    metadata: row.metadata as Session['metadata'],
    active_run_id,
    last_seq,
    forked_from,
    parent_id: row.parent_id,
    created_at: new Date(row.created_at).toISOString(),
    updated_at: new Date(row.updated_at).toISOString(),
  };
}
