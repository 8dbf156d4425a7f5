import { z } from 'zod';
import { Usage } from '../models.ts';
import { ModelRef } from '../providers.ts';
import type { ToolSpec } from '../tools.ts';

export const DelegationOptions = z.strictObject({
  max_tasks: z.int().min(1).max(32).default(6).describe('Tasks in one call of delegate.'),
  concurrency: z.int().min(1).max(16).default(3).describe('Unfinished children of one run.'),
  max_depth: z.int().min(1).max(4).default(2).describe('1 lets no child delegate in its turn.'),
  agents: z
    .array(z.string().min(1).max(64))
    .max(100)
    .default(['*'])
    .describe('The other agents that may be given a task. * stands for any text.'),
  models: z
    .array(ModelRef)
    .max(10)
    .default([])
    .describe('Models that a task may name, beside the tenant’s fast one. Cheapest first.'),
  patch_preview_lines: z.int().min(0).max(400).default(30),
});
export type DelegationOptions = z.infer<typeof DelegationOptions>;

export const DelegatedTask = z.object({
  input: z.string().trim().min(1).max(100_000),
  agent: z.string().max(64).optional(),
  model: z.string().max(300).optional(),
});
export type DelegatedTask = z.infer<typeof DelegatedTask>;

export const delegationTools = {
  delegate: {
    description:
      'Give tasks to subagents that work in parallel, and get their reports. Each sees only its input and a copy of the workspace.',
    effect: 'idempotent',
    input: z.object({ tasks: z.array(DelegatedTask).min(1) }),
  },
  apply_patch: {
    description: 'Apply a subagent’s file changes to the workspace.',
    effect: 'idempotent',
    input: z.object({ run_id: z.string().max(100) }),
  },
} as const satisfies Record<string, ToolSpec>;

/** What a child run knows of those above it. */
export interface Lineage {
  run_id: string;
  /** The agents of the runs above, from the top down. The rights of each bind the child. */
  agents: string[];
  /** The parent's own list, which a pinned revision may have made narrower than its agent's. */
  tools: string[];
}

const child = { call_id: z.string(), child_run_id: z.string(), child_session_id: z.string() };

export const childEvents = {
  'child.started': z.object({ ...child, agent: z.string(), model: z.string().nullable(), input: z.string() }),
  'child.ended': z.object({ ...child, status: z.enum(['completed', 'failed', 'cancelled']), usage: Usage }),
};
