import { z } from 'zod';
import { ModelRef } from '../providers.ts';
import { waitOption } from './settings.ts';

export const BoardOptions = z.strictObject({
  every_tools: z.int().min(1).max(100).default(5),
  max_steps: z.int().min(3).max(50).default(10).describe('How many of the latest calls are read.'),
  language: z.string().min(1).max(40).optional().describe('The user’s own unless set.'),
  model: ModelRef.optional().describe('Who words it. The fast model unless set.'),
  wait_ms: waitOption(4000),
});
export type BoardOptions = z.infer<typeof BoardOptions>;

export const BoardPhase = z.enum(['looking', 'changing', 'checking', 'stuck', 'needs_you', 'done']);
export type BoardPhase = z.infer<typeof BoardPhase>;

export const BoardEntry = z
  .object({ text: z.string(), phase: BoardPhase.optional().describe('Where a judge has read the work.') })
  .describe('Progress in plain words, for people. No model is sent it.');
export type BoardEntry = z.infer<typeof BoardEntry>;
