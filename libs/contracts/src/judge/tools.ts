import { z } from 'zod';
import type { WorkspaceRef } from '../executor.ts';
import { tenantProcedure } from '../procedure.ts';
import { waitOption } from './settings.ts';

export const JudgeItemsOptions = z.strictObject({
  max_items: z.int().min(10).max(5000).default(500),
  wait_ms: waitOption(30_000),
});

export const judgeItemsTool = {
  description:
    'Ask one yes/no question about each of many items, cheaply. Returns the probability of yes for each.',
  effect: 'read',
  input: z.object({
    question: z.string().min(1).max(2000),
    items: z.array(z.string().max(4000)).min(1).max(5000),
  }),
} as const;

export const LocateOptions = z.strictObject({
  candidates: z
    .int()
    .min(5)
    .max(400)
    .default(40)
    .describe('Files that share the most words with the description.'),
  results: z.int().min(1).max(100).default(12),
  wait_ms: waitOption(10_000),
});

export const locateTool = {
  description:
    'Find the workspace’s files that fit a description, such as "where retries are configured". Best first.',
  effect: 'read',
  input: z.object({ description: z.string().min(1).max(1000) }),
} as const;

const FileCandidate = z.object({ path: z.string().max(4096), excerpt: z.string().max(2000) });
export type FileCandidate = z.infer<typeof FileCandidate>;

/** The text files that hold the most of some words, in their paths or their content, best first. */
export const findCandidates = tenantProcedure<
  WorkspaceRef & { words: string[]; limit: number },
  FileCandidate[]
>('tool-executor', 'findCandidates', { output: z.array(FileCandidate).max(400) });
