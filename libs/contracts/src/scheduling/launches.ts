import { z } from 'zod';
import { Timestamp } from '../ids.ts';
import { type Job, procedure } from '../procedure.ts';
import type { Run, RunRequest } from '../runs.ts';
import type { NewSession } from '../sessions.ts';
import { durationUpTo } from './time.ts';

/** What the scheduler starts and follows to its end: an occurrence, a hook's task, a workflow run or a step. */
export const Launch = z.object({
  id: z.string(),
  status: z.enum(['pending', 'running', 'waiting', 'completed', 'failed', 'cancelled', 'skipped', 'missed']),
  session_id: z.string().nullable(),
  run_id: z.string().nullable(),
  workflow_run_id: z.string().nullable(),
  output: z.string().nullable(),
  error: z
    .object({ code: z.string(), message: z.string() })
    .nullable()
    .describe('Why it failed, or was skipped or missed.'),
  created_at: Timestamp,
  started_at: Timestamp.nullable(),
  ended_at: Timestamp.nullable(),
});
export type Launch = z.infer<typeof Launch>;

export const Deadline = durationUpTo('30d');

export const ApprovalPolicy = z
  .enum(['wait', 'deny'])
  .describe('Whether a tool call that needs approval waits for a person, until the deadline, or is denied.');

export interface RunLaunch extends Omit<RunRequest, 'idempotencyKey'> {
  idempotencyKey: string;
  /** Makes the session `session_id`, unless it exists. */
  session: Pick<NewSession, 'agent' | 'title' | 'group' | 'workspace' | 'metadata'>;
}

/** Safe to repeat: the same request gives the same run. */
export const launchRun = procedure<RunLaunch, Run>('session', 'launchRun');

export interface Duty {
  tenant: string;
  kind: 'schedules' | 'launches' | 'deliveries';
}

/** A tenant has rows of one kind that are due. */
export const dutyDue: Job<Duty> = { queue: 'scheduler-duties' };
