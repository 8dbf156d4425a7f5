import { z } from 'zod';
import { waitOption } from './settings.ts';

export const PreflightOptions = z.strictObject({ wait_ms: waitOption(4000) });

export const InterjectionOptions = z.strictObject({ wait_ms: waitOption(1500) });

export const MonitorOptions = z.strictObject({
  every: z.int().min(1).max(100).default(6).describe('Tool calls between two looks of the judge.'),
  repeats: z
    .int()
    .min(2)
    .max(20)
    .default(3)
    .describe('The same call with the same result this often is a loop.'),
  window: z.int().min(2).max(100).default(8).describe('How many of the latest calls are looked at.'),
  propose_rewind: z.boolean().default(true),
  wait_ms: waitOption(4000),
});
export type MonitorOptions = z.infer<typeof MonitorOptions>;

export const CompletionOptions = z.strictObject({ wait_ms: waitOption(3000) });

export const ContinuationOptions = z.strictObject({
  max_nudges: z.int().min(1).max(5).default(2),
  wait_ms: waitOption(3000),
});

export const ChildRoutingOptions = z.strictObject({ wait_ms: waitOption(4000) });

export const OutputRulesOptions = z.strictObject({
  rules: z
    .array(z.string().min(1).max(1000))
    .max(12)
    .default([])
    .describe('In plain words. The frame’s constraints join them.'),
  segment_chars: z
    .int()
    .min(200)
    .max(5000)
    .default(600)
    .describe('The judge reads an answer in pieces of this length.'),
  max_interrupts: z.int().min(1).max(10).default(2).describe('In one run.'),
  wait_ms: waitOption(3000),
});
