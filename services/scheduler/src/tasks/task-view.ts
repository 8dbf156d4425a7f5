import type { HandoffReason, measureWorker, OutputOf, Task, TaskSummary } from '@tenon/contracts';
import { type LaunchRow, toLaunch } from '../launches/launch.ts';
import { type TaskWork, type Verdict, verificationOf } from './task-state.ts';

export interface TaskRows {
  row: LaunchRow;
  /** Oldest first. */
  steps: LaunchRow[];
}

const takeOver = 'Finish the work from the partial patch, or submit a smaller task.';
const actions: Record<HandoffReason, string> = {
  repair_limit: `Read the checks’ output. ${takeOver}`,
  turn_limit: takeOver,
  context_limit: takeOver,
  task_timeout: takeOver,
  budget_limit: 'Finish the work from the partial patch. Another task would meet the same budget.',
  out_of_scope: 'Take only what is allowed from the patch, or submit the task with wider allowed_paths.',
  no_changes: 'Read the summary, and decide whether anything is left to do.',
  worker_error: `Read the error. ${takeOver}`,
  worker_interrupted: takeOver,
};

function workOf({ plan }: LaunchRow): TaskWork {
  return plan.work as TaskWork;
}

export function workerSessionOf(steps: LaunchRow[]): string | null {
  return steps[0]?.run_id ? steps[0].session_id : null;
}

function standingOf({ status, output, error }: LaunchRow): Omit<Verdict, 'status'> & Pick<Task, 'status'> {
  if (status === 'pending') return { status: 'queued' };
  if (status === 'running' || status === 'waiting') return { status: 'running' };
  if (status === 'completed') return JSON.parse(output ?? '') as Verdict;
  if (status === 'cancelled') return { status };
  if (error?.code !== 'deadline_exceeded') return { status: 'failed', error: error?.message };
  return { status: 'needs_primary', reason: 'task_timeout', error: 'The task reached max_task_seconds.' };
}

export function toSummary(row: LaunchRow): TaskSummary {
  const { request_id, task, order } = workOf(row);
  const { id: task_id, created_at, started_at, ended_at } = toLaunch(row);
  const { status } = standingOf(row);
  return { task_id, request_id, task, project: order.project, status, created_at, started_at, ended_at };
}

function stageOf({ row, steps }: TaskRows): Task['stage'] {
  const key = steps.at(-1)?.key;
  if (row.ended_at) return 'finished';
  if (row.cancel_requested || key === 'collect') return 'stopping';
  if (key === undefined) return 'queued';
  return key.startsWith('check') ? 'checking' : key === 'work 0' ? 'implementing' : 'repairing';
}

export function toTask({ row, steps }: TaskRows, measured: OutputOf<typeof measureWorker>): Task {
  const { order, acceptance } = workOf(row);
  const { status, reason = null, error = null } = standingOf(row);
  const ended = row.ended_at !== null;
  const attempts = steps.filter(({ key }) => key.startsWith('work'));
  const verifications = steps
    .filter((step) => !attempts.includes(step))
    .flatMap((step) => verificationOf(step) ?? []);
  const latest = verifications.at(-1);
  const checked = verifications.findLast(({ checks }) => checks.length > 0);
  const final = checked === latest && row.status === 'completed';
  const patch_file_id = (ended && latest?.patch_file_id) || null;
  const passed = status === 'ready_for_review' ? 'configured_checks_passed' : 'incomplete';
  const artifact = `/v1/tasks/${row.id}/artifact?name=`;
  return {
    ...toSummary(row),
    stage: stageOf({ row, steps }),
    source: order.source,
    acceptance,
    session_id: workerSessionOf(steps),
    ...measured,
    repair_attempts: Math.max(0, attempts.length - 1),
    verification: ended ? (checked ? passed : 'not_run') : 'pending',
    checks: checked?.checks.map(({ output: _output, ...check }) => ({ ...check, final })) ?? [],
    summary: attempts.findLast(({ output }) => output)?.output ?? null,
    changed_files:
      latest?.changes.flatMap(({ path, from }) => (from === undefined ? [path] : [from, path])) ?? [],
    diff_stat: latest?.stat ?? '',
    warnings: [
      ...(order.checks.length === 0 ? ['This is a draft: no check is run.'] : []),
      ...(latest?.warnings ?? []),
    ],
    artifacts: {
      patch: patch_file_id && `/v1/files/${patch_file_id}`,
      checks: `${artifact}checks`,
      events: `${artifact}events`,
    },
    patch_file_id,
    error,
    handoff: {
      recommended: reason !== null || status === 'failed',
      reason,
      action: reason && actions[reason],
    },
    cancellation_requested: row.cancel_requested,
    suggested_poll_seconds: ended ? null : 20,
  };
}
