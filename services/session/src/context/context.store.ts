import { Injectable } from '@nestjs/common';
import { notFound, type Scope, type Usage } from '@tenon/contracts';
import { Database } from '@tenon/database';
import type { HistoryEvent } from '../loop/run.ts';
import type { SessionRow } from '../sessions/session-row.ts';

export interface StoredContext {
  session: SessionRow;
  history: HistoryEvent[];
  compactions: number;
  /** Of each run. */
  usage: Usage[];
}

@Injectable()
export class ContextStore {
  constructor(private readonly database: Database) {}

  async read(scope: Scope, session: string): Promise<StoredContext> {
    const found = await this.database.call<StoredContext | null>(scope, 'session_context', { session });
    return found ?? notFound('session', session);
  }
}
