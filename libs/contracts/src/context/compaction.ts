import { z } from 'zod';
import { Frame } from '../delegation/frame.ts';

export const CompactionOptions = z.strictObject({
  threshold: z
    .number()
    .min(0.2)
    .max(1)
    .default(0.9)
    .describe('Compact when a request fills this share of the room that the model has for input.'),
  max_tokens: z.int().min(1000).optional().describe('Compact at this many tokens, if that comes first.'),
  keep_tokens: z
    .int()
    .min(0)
    .default(20_000)
    .describe('How much of the latest conversation stays word for word, at most.'),
  max_result_tokens: z
    .int()
    .min(100)
    .default(25_000)
    .describe('The most that a model is shown of one tool result.'),
  save_memories: z.boolean().default(true).describe('First let the agent call memory_save.'),
  summarize: z.boolean().default(true).describe('False keeps excerpts instead, and calls no model.'),
  instructions: z.string().max(2000).optional().describe('What every summary should attend to.'),
});
export type CompactionOptions = z.infer<typeof CompactionOptions>;

export const Compacted = z.object({
  through_seq: z.int().describe('The summary stands for the conversation up to this event.'),
  summary: z.string(),
  request: z
    .string()
    .optional()
    .describe('The user’s latest message, when the cut fell inside the work on it.'),
  frame: Frame.optional().describe('The task frame as it stood, which no summary may reword.'),
  trigger: z.enum(['auto', 'overflow', 'manual']),
  method: z.enum(['summary', 'excerpts', 'verbatim']),
  fallback_reason: z.string().optional().describe('Why no model wrote the summary, or a part of it.'),
  tokens_before: z.int(),
  tokens_after: z.int(),
});
export type Compacted = z.infer<typeof Compacted>;
