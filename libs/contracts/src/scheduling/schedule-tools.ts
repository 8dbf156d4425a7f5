import { z } from 'zod';
import type { ToolSpec } from '../tools.ts';

// Plain types keep the definitions short, since they are in every prompt. The scheduler checks the values.
const name = z.string();

const fields = {
  cron: z.string().optional().describe('Five fields; weekday 0 is Sunday.'),
  every: z.string().optional().describe('Such as 15m.'),
  at: z.string().optional().describe('Once: RFC 3339 with an offset.'),
  timezone: z.string().optional().describe('IANA zone for cron.'),
  session: z.enum(['fresh', 'continue']).optional(),
};

/** The tools with which an agent manages the schedules of its session's owner, and starts workflows. */
export const schedulingTools = {
  schedule_create: {
    description: 'Have yourself sent `input` later or repeatedly, without this chat. Give cron, every or at.',
    effect: 'idempotent',
    input: z.object({ name, input: z.string(), ...fields }),
  },
  schedule_update: {
    description: 'Change, pause or resume a schedule.',
    effect: 'idempotent',
    input: z.object({ name, input: z.string().optional(), ...fields, enabled: z.boolean().optional() }),
  },
  schedule_list: {
    description: 'List the schedules and the time now, or one schedule’s latest results.',
    effect: 'read',
    input: z.object({ name: name.optional(), cursor: z.string().optional() }),
  },
  schedule_delete: { description: 'Delete a schedule.', effect: 'idempotent', input: z.object({ name }) },
  workflow_start: {
    description: 'Start a workflow, which goes on by itself.',
    effect: 'idempotent',
    input: z.object({ name, input: z.record(z.string(), z.unknown()).default({}) }),
  },
  workflow_status: {
    description: 'Read the steps and the result of a workflow run.',
    effect: 'read',
    input: z.object({ id: z.string() }),
  },
} as const satisfies Record<string, ToolSpec>;
