import { Injectable } from '@nestjs/common';
import {
  type Caller,
  type InputOf,
  type JudgeDecision,
  type listDecisions,
  longestTimeline,
  type Page,
  type PointSummary,
  scopeOf,
  type TimelineRow,
  toPage,
} from '@tenon/contracts';
import { acrossOwners, Database, pageOf, type Rows } from '@tenon/database';
import type { RunContext } from '../loop/run.ts';

export type NewDecision = Pick<
  JudgeDecision,
  'id' | 'at' | 'point' | 'mode' | 'reason' | 'differs' | 'model' | 'latency_ms' | 'cost_usd'
> &
  Partial<Pick<JudgeDecision, 'outcome' | 'judged' | 'answers' | 'error' | 'inquiry'>>;

@Injectable()
export class DecisionsStore {
  constructor(private readonly database: Database) {}

  record({ id: run_id, session }: Pick<RunContext, 'id' | 'session'>, decided: NewDecision): Promise<void> {
    const { tenant_id, owner, id: session_id, agent } = session;
    const decision = { ...decided, tenant_id, owner, session_id, run_id, agent };
    return this.database.call({ tenant: tenant_id, owners: [owner] }, 'record_decision', { decision });
  }

  async list(caller: Caller, query: InputOf<typeof listDecisions>['query']): Promise<Page<JudgeDecision>> {
    const { limit, cursor, ...filters } = query;
    const page = pageOf({ limit, cursor }, 'id', 'desc');
    const own = scopeOf(caller);
    const rows = await this.database.transaction(
      caller.role === 'admin' && caller.user === null ? acrossOwners(caller.tenant) : own,
      (tx) => tx.decision.findMany({ ...page, where: { ...page.where, ...filters } }),
    );
    return toPage(
      rows.map((row) => toDecision(row, own.owners)),
      limit,
      ({ id }) => id,
    );
  }

  /** For a run that the caller has been shown. */
  async timelineOf(tenant: string, run_id: string): Promise<TimelineRow[]> {
    const rows = await this.database.transaction(acrossOwners(tenant), (tx) =>
      tx.decision.findMany({ where: { run_id }, orderBy: { id: 'asc' }, take: longestTimeline + 1 }),
    );
    return rows.map(({ id, point, mode, at, latency_ms, outcome, differs }) => ({
      id,
      type: 'decision',
      name: point,
      purpose: null,
      status: mode === 'shadow' && differs ? 'would_change' : outcome === null ? 'unchanged' : 'changed',
      started_at: at.toISOString(),
      ended_at: new Date(at.getTime() + latency_ms).toISOString(),
      usage: null,
      seqs: [],
    }));
  }

  summarize(tenant: string, days: number): Promise<PointSummary[]> {
    return this.database.call(acrossOwners(tenant), 'summarize_decisions', { days });
  }
}

function toDecision(row: Rows.Decision, own: readonly string[]): JudgeDecision {
  const { tenant_id: _tenant, owner, at, inquiry, ...rest } = row;
  return {
    ...rest,
    at: at.toISOString(),
    source: row.reason === null ? 'judge' : 'fallback',
    inquiry: own.includes(owner) ? inquiry : null,
  } as JudgeDecision;
}
