import { Injectable } from '@nestjs/common';
import { newId, truncate } from '@tenon/contracts';
import {
  type ClaimedLaunch,
  type Ending,
  type LaunchRow,
  newLaunch,
  type Progress,
  type Work,
} from '../launches/launch.ts';
import { LaunchesStore, scopeOfLaunch } from '../launches/launches.store.ts';
import { assignmentOf, repairOf } from './task-prompts.ts';
import { nextMove, type TaskWork } from './task-state.ts';

const collectMs = 600_000;
const running: Progress = { status: 'running' };

/**
 * Carries a coding task on from its steps' rows, and keeps nothing else. A step's row is unique and holds its
 * input, so after a crash no attempt or check is started twice.
 */
@Injectable()
export class TaskDriver {
  constructor(private readonly launches: LaunchesStore) {}

  async advance(task: ClaimedLaunch, work: TaskWork, stop: boolean): Promise<Ending | Progress> {
    const steps = await this.launches.find(scopeOfLaunch(task), { parent_id: task.id });
    if (stop) return this.stop(task, work, steps);

    const move = nextMove(work, steps);
    if ('verdict' in move) return { status: 'completed', output: JSON.stringify(move.verdict) };
    if ('wait' in move) return running;
    if ('collect' in move) return this.add(task, work, steps, 'collect', verify(work, false));
    if ('check' in move) return this.add(task, work, steps, `check ${move.check}`, verify(work, true));
    const input = move.failed ? repairOf(work, move.work, move.failed) : assignmentOf(work);
    return this.add(task, work, steps, `work ${move.work}`, { type: 'agent', agent: work.worker, input });
  }

  /** Whoever takes the task over gets the patch so far. */
  private async stop(task: LaunchRow, work: TaskWork, steps: LaunchRow[]): Promise<Ending | Progress> {
    const open = steps.find(({ ended_at }) => !ended_at);
    if (open && open.key !== 'collect')
      await this.launches.requestCancel(scopeOfLaunch(task), { id: open.id });
    if (open) return running;
    if (steps.some(({ key }) => key === 'collect') || !steps.some(({ run_id }) => run_id))
      return { status: 'cancelled' };
    return this.add(task, work, steps, 'collect', verify(work, false));
  }

  /** Attempts share one session and verifications another, so that the worker's history holds only its own calls. */
  private async add(
    task: LaunchRow,
    { task: text, order }: TaskWork,
    steps: LaunchRow[],
    key: string,
    work: Work,
  ): Promise<Progress> {
    const step = newLaunch({
      kind: 'step',
      owner: task.owner,
      source: task.id,
      key,
      parent_id: task.id,
      plan: {
        actor: task.plan.actor,
        work,
        title: `${work.type === 'agent' ? 'Task' : 'Checks'}: ${truncate(text.split('\n', 1)[0] ?? '', 80)}`,
        workspace: `task:${task.id}`,
        options: { unattended: true, task: order },
        // The task's own deadline comes first, and stops the step.
        deadline_ms: key === 'collect' ? collectMs : task.plan.deadline_ms + collectMs,
        depth: 1,
        facts: { task_id: task.id },
      },
    });
    const session_id = steps.find(({ plan }) => plan.work.type === work.type)?.session_id ?? newId('ses');
    await this.launches.add(task.tenant_id, { ...step, session_id });
    return running;
  }
}

function verify({ worker }: TaskWork, check: boolean): Work {
  return { type: 'tool', agent: worker, tool: 'verify_task', input: { check } };
}
