import { z } from 'zod';
import type { ToolSpec } from '../tools.ts';

export const frameLimits = { constraints: 30, items: 50 } as const;

const Goal = z.string().trim().min(1).max(4000);
const Line = z.string().trim().min(1).max(1000);

export const Frame = z
  .object({
    goal: z.string().nullable(),
    constraints: z.array(z.string()).describe('The user’s own words, oldest first.'),
    items: z.array(
      z.object({ id: z.int(), text: z.string(), done: z.boolean(), by: z.enum(['user', 'agent']) }),
    ),
  })
  .meta({ id: 'Frame' });
export type Frame = z.infer<typeof Frame>;

/** What a message may say about the frame. */
export const FrameRequest = z.object({
  goal: Goal.optional().describe('The run goes on until a checker finds this met, or a limit stops it.'),
  constraints: z
    .array(Line)
    .max(frameLimits.constraints)
    .optional()
    .describe('Replaces the frame’s hard constraints.'),
  acceptance: z
    .array(Line)
    .max(frameLimits.items)
    .optional()
    .describe('Replaces the frame’s items. The agent must tick each.'),
});
export type FrameRequest = z.infer<typeof FrameRequest>;

const Ids = z.array(z.number()).optional();

export const todoTool = {
  description:
    'Keep the goal and checklist of a long task. constraints: the user’s hard rules, quoted exactly. The rest take item ids; tick only what you verified.',
  effect: 'idempotent',
  input: z.object({
    goal: Goal.optional(),
    constraints: z.array(Line).optional(),
    add: z.array(Line).optional().describe('New items.'),
    tick: Ids,
    untick: Ids,
    drop: Ids,
  }),
} as const satisfies ToolSpec;
export type TodoInput = z.infer<typeof todoTool.input>;

export const frameEvents = {
  'frame.updated': z.object({
    frame: Frame,
    call_id: z.string().optional().describe('Absent when the run’s request changed it.'),
  }),
};
