import { Injectable } from '@nestjs/common';
import { type Page, type PageQuery, type Scope, type SessionSummary, toPage } from '@tenon/contracts';
import { Database } from '@tenon/database';

type Row = Omit<SessionSummary, 'updated_at'> & { updated_at: Date };

@Injectable()
export class SearchStore {
  constructor(private readonly database: Database) {}

  /** Reads the caller's own sessions from the newest back, and stops once the page is full. */
  async find(
    scope: Scope,
    { search = '', cursor, limit }: PageQuery & { search?: string },
  ): Promise<Page<SessionSummary>> {
    const rows = await this.database.transaction(
      scope,
      (tx) => tx.$queryRaw<Row[]>`
        select id, agent, title, updated_at, (
          select left(data ->> 'text', 120) from events
          where session_id = s.id and type = 'message.user' order by seq limit 1
        ) as preview
        from sessions s
        where owner = any(${[...scope.owners]}) and parent_id is null
          and (${cursor ?? null}::text is null or id < ${cursor ?? null})
          and (${search} = '' or strpos(lower(title), lower(${search})) > 0 or (
            select true from events
            where session_id = s.id and type in ('message.user', 'message.assistant')
              and strpos(lower(data ->> 'text'), lower(${search})) > 0
            limit 1
          ))
        order by id desc limit ${limit + 1}`,
    );
    const summaries = rows.map((row) => ({ ...row, updated_at: row.updated_at.toISOString() }));
    return toPage(summaries, limit, ({ id }) => id);
  }
}
