import { z } from 'zod';
import { Timestamp } from '../ids.ts';
import { ModelRef } from '../providers.ts';

export const GoalOptions = z.strictObject({
  model: ModelRef.optional().describe('The checker. By default, the session’s model.'),
  max_continuations: z.int().min(1).max(200).default(20),
  max_minutes: z.number().positive().max(1440).default(180),
  idle_limit: z.int().min(1).max(10).default(2).describe('Attempts in a row that used no tool.'),
  stall_limit: z.int().min(1).max(10).default(2).describe('Attempts in a row that made no progress.'),
});
export type GoalOptions = z.infer<typeof GoalOptions>;

/** The `details.reason` of the error `goal_not_met`. */
export type GoalStop = 'continuations' | 'time' | 'idle' | 'stalled' | 'unchecked';

export const GoalCheck = z.object({
  met: z.boolean(),
  reason: z.string(),
  idle: z.boolean().describe('The attempt used no tool.'),
  stalled: z.boolean().describe('The attempt got no further than the one before it.'),
});
export type GoalCheck = z.infer<typeof GoalCheck>;

export const goalEvents = {
  'goal.started': z.object({ goal: z.string(), deadline: Timestamp }),
  'goal.checked': GoalCheck,
};
