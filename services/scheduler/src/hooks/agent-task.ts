import type { AgentTask, Launch } from '@tenon/contracts';
import { type LaunchRow, toLaunch } from '../launches/launch.ts';

/** More tasks than this behind one session key are refused, so that the sender slows down. */
export const mostWaiting = 1000;

const statuses: Partial<Record<Launch['status'], AgentTask['status']>> = {
  pending: 'queued',
  running: 'running',
  waiting: 'running',
  completed: 'succeeded',
};

export function toAgentTask(row: LaunchRow): AgentTask {
  const { id, session_id, run_id, output, error, created_at, started_at, ended_at } = toLaunch(row);
  const status = statuses[row.status] ?? 'failed';
  return {
    task_id: id,
    request_id: row.key,
    session_key: String(row.plan.facts.session_key),
    status,
    accepted_at: created_at,
    started_at,
    finished_at: ended_at,
    session_id,
    run_id,
    ...(status === 'succeeded' && { result: { text: output ?? '', metadata: { session_id, run_id } } }),
    ...(status === 'failed' && { error: error ?? { code: 'cancelled', message: 'The run was cancelled.' } }),
    metadata: row.plan.kept as AgentTask['metadata'],
  };
}

export function callbackOf(row: LaunchRow): AgentTask & { schema_version: string; event: string } {
  return { schema_version: 'v1', event: 'hook.task.completed', ...toAgentTask(row) };
}
