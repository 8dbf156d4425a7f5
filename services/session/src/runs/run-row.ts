import type { Caller, Owner, Run, RunOptions } from '@tenon/contracts';

/** A run's row, as the SQL functions return it. */
export interface RunRow extends Run {
  tenant_id: string;
  owner: Owner;
  after_seq: number;
  caller: Caller;
  options: RunOptions;
  trace: string | null;
  lease: number;
  recoveries: number;
  cancel_requested: boolean;
}

export function toRun(row: RunRow): Run {
  const { id, session_id, kind, status, waiting_for, output, output_json, error, usage, agent_revision } =
    row;
  return {
    id,
    session_id,
    kind,
    status,
    waiting_for,
    output,
    output_json,
    error,
    usage,
    agent_revision,
    created_at: new Date(row.created_at).toISOString(),
    started_at: row.started_at && new Date(row.started_at).toISOString(),
    ended_at: row.ended_at && new Date(row.ended_at).toISOString(),
  };
}
