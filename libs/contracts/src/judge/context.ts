import { z } from 'zod';
import { waitOption } from './settings.ts';

const thresholds = (defaults: number[]): z.ZodDefault<z.ZodArray<z.ZodInt>> =>
  z
    .array(z.int().min(1).max(100))
    .max(10)
    .default(defaults)
    .describe('In per cent of the room before a compaction.');

export const AdmissionOptions = z.strictObject({
  min_chars: z.int().min(500).max(200_000).default(4000),
  chunk_chars: z.int().min(200).max(20_000).default(1200),
  max_chunks: z.int().min(4).max(400).default(48).describe('Chunks grow, so that there are no more.'),
  pass_through: z
    .array(z.string().min(1).max(200))
    .max(100)
    .default(['read_file', 'edit_file', 'write_file', 'use_skill', 'delegate'])
    .describe('Tools whose results are left alone.'),
  wait_ms: waitOption(4000),
});

export const ForgettingOptions = z.strictObject({
  thresholds: thresholds([50, 70, 85]),
  min_chars: z.int().min(500).max(200_000).default(6000),
  min_age: z
    .int()
    .min(1)
    .max(50)
    .default(2)
    .describe('Answers that the model has given since it saw the result.'),
  max_per_batch: z.int().min(1).max(100).default(12),
  wait_ms: waitOption(4000),
});

export const VerbatimCompactionOptions = z.strictObject({
  keep_threshold: z.number().min(0).max(1).default(0.5),
  min_chars: z.int().min(100).max(20_000).default(600).describe('Anything shorter is kept.'),
  head_chars: z.int().min(0).max(5000).default(300).describe('What stays of a passage that goes.'),
  max_judged: z.int().min(10).max(1000).default(120),
  wait_ms: waitOption(15_000),
});

export const DisclosureOptions = z.strictObject({
  min_items: z.int().min(1).max(100).default(4).describe('Fewer than this are all shown.'),
  wait_ms: waitOption(4000),
});

export const NotifyOptions = z.strictObject({ thresholds: thresholds([70, 85]), wait_ms: waitOption(3000) });

export const CacheWarmingOptions = z.strictObject({
  after_seconds: z
    .int()
    .min(1)
    .max(3500)
    .default(270)
    .describe('A little under the life of the provider’s cache.'),
  min_tokens: z.int().min(1).default(4096),
  wait_ms: waitOption(10_000),
});

/** Both change only what a model is sent. The result's own event stays whole. */
export const thriftEvents = {
  'context.admitted': z.object({ call_id: z.string(), text: z.string() }),
  'context.forgotten': z.object({ call_ids: z.array(z.string()) }),
};
