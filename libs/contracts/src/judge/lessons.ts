import { z } from 'zod';
import { waitOption } from './settings.ts';

export const LessonsOptions = z.strictObject({
  max_candidates: z.int().min(1).max(200).default(24).describe('How many the judge chooses from.'),
  max_recalled: z.int().min(0).max(5).default(5).describe('In one turn.'),
  merge_neighbours: z.int().min(0).max(16).default(6).describe('How many a new one is compared with.'),
  retire_after: z
    .int()
    .min(0)
    .max(100)
    .default(8)
    .describe('One that is ignored this often, and never followed, is retired. With 0, none is.'),
  wait_ms: waitOption(4000),
});
