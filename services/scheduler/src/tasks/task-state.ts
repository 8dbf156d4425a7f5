import type { HandoffReason, NewTask, Task, TaskOrder, Verification } from '@tenon/contracts';
import type { LaunchRow } from '../launches/launch.ts';

export interface TaskWork extends Pick<NewTask, 'task' | 'acceptance' | 'request_id'> {
  type: 'task';
  order: TaskOrder;
  worker: string;
  max_repair_attempts: number;
}

/** How a task that was not stopped came out. As JSON, it is its launch's output. */
export interface Verdict {
  status: Extract<Task['status'], 'ready_for_review' | 'needs_primary' | 'failed' | 'interrupted'>;
  reason?: HandoffReason;
  error?: string;
}

export type Step = Pick<LaunchRow, 'key' | 'status' | 'output' | 'error' | 'ended_at'>;

/**
 * A task's steps are `work 0`, `check 0`, and a further pair for each repair.
 * If a worker's run ends any other way than with an answer, `collect` saves the patch so far.
 */
export type Move =
  | { wait: true }
  | { work: number; failed?: Verification }
  | { check: number }
  | { collect: true }
  | { verdict: Verdict };

const reasons: Record<string, HandoffReason> = {
  step_limit: 'turn_limit',
  context_overflow: 'context_limit',
  budget_exceeded: 'budget_limit',
  deadline_exceeded: 'task_timeout',
};

export function verificationOf(step: Step | undefined): Verification | undefined {
  return step?.status === 'completed' && step.output ? (JSON.parse(step.output) as Verification) : undefined;
}

/** Takes the steps oldest first. */
export function nextMove(
  { max_repair_attempts }: Pick<TaskWork, 'max_repair_attempts'>,
  steps: Step[],
): Move {
  if (steps.some(({ ended_at }) => !ended_at)) return { wait: true };
  const last = steps.findLast(({ key }) => key !== 'collect');
  if (!last) return { work: 0 };
  if (last.status !== 'completed')
    return steps.some(({ key }) => key === 'collect')
      ? { verdict: verdictOnFailure(last) }
      : { collect: true };

  const round = Number(last.key.split(' ')[1]);
  const found = last.key.startsWith('check') && verificationOf(last);
  if (!found) return { check: round };
  const handOver = (reason: HandoffReason, error: string): Move => ({
    verdict: { status: 'needs_primary', reason, error },
  });
  if (found.outside.length > 0)
    return handOver('out_of_scope', `The patch goes beyond allowed_paths: ${found.outside.join(', ')}.`);
  const failing = found.checks.filter(({ passed }) => !passed).map(({ name }) => name);
  if (failing.length > 0 && round < max_repair_attempts) return { work: round + 1, failed: found };
  if (failing.length > 0)
    return handOver('repair_limit', `No repairs are left, and these checks fail: ${failing.join(', ')}.`);
  if (!found.patch_file_id) return handOver('no_changes', 'The worker changed nothing.');
  return { verdict: { status: 'ready_for_review' } };
}

function verdictOnFailure({ status, error }: Step): Verdict {
  if (status === 'cancelled')
    return {
      status: 'interrupted',
      reason: 'worker_interrupted',
      error: error?.message ?? 'One of its runs was cancelled.',
    };
  if (status === 'skipped' || error?.code === 'tool_failed')
    return { status: 'failed', error: error?.message };
  return {
    status: 'needs_primary',
    reason: reasons[error?.code ?? ''] ?? 'worker_error',
    error: error?.message,
  };
}
