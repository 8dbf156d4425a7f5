import { z } from 'zod';

export const JudgePoint = z.enum([
  'tool.risk',
  'tool.approval',
  'tool.constraint',
  'tool.injection',
  'tool.admission',
  'context.forget',
  'context.compact',
  'skills.disclosure',
  'capability.disclosure',
  'notify.routing',
  'cache.warming',
  'input.preflight',
  'input.interjection',
  'turn.drift',
  'turn.rewind',
  'turn.completion',
  'turn.continue',
  'delegate.routing',
  'output.drift',
  'lessons.capture',
  'lessons.outcome',
  'lessons.merge',
  'lessons.recall',
  'lessons.applied',
  'board.read',
  'files.locate',
  'judge.items',
]);
export type JudgePoint = z.infer<typeof JudgePoint>;

export const JudgeMode = z
  .enum(['off', 'shadow', 'active'])
  .describe(
    'off: nothing happens. shadow: the rules decide, and the judge is only recorded. active: the judge decides.',
  );
export type JudgeMode = z.infer<typeof JudgeMode>;

export const JudgeModes = z.strictObject({
  mode: JudgeMode.optional().describe('For each point that is not listed.'),
  points: z.partialRecord(JudgePoint, JudgeMode).default({}),
});

export const AnswerStyle = z.enum(['json', 'logprobs']).describe('How the model `models.judge` answers.');
export type AnswerStyle = z.infer<typeof AnswerStyle>;

export const JudgeSettings = JudgeModes.extend({
  answers: AnswerStyle.default('json'),
  service: z
    .strictObject({
      url: z.url({ protocol: /^https?$/ }).max(2000),
      api_key: z.string().max(8192).optional(),
    })
    .optional()
    .describe('A judging service, which is asked instead of a model.'),
  timeout_ms: z
    .int()
    .min(100)
    .max(120_000)
    .default(10_000)
    .describe('How long a late answer is still recorded.'),
  record_inquiries: z.boolean().default(false).describe('Keeps what the judge was shown with each decision.'),
});

/** The option with which a feature's wait for the judge is set. */
export function waitOption(defaultMs: number): z.ZodDefault<z.ZodInt> {
  return z.int().min(100).max(30_000).default(defaultMs).describe('How long a run waits for the judge.');
}
