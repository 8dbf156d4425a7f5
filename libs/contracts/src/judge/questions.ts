import { z } from 'zod';

/** What a choice is answered with when no option fits. Every choice offers it. */
export const unsureOption = 'unsure';

const asked = {
  instructions: z.string().min(1).max(4000),
  subject: z.string().max(20_000).optional().describe('The text that this question alone is about.'),
};
const Criterion = z.string().max(2000);

export const Question = z
  .discriminatedUnion('type', [
    z.strictObject({ type: z.literal('boolean'), ...asked }),
    z.strictObject({
      type: z.literal('choice'),
      ...asked,
      criteria: z
        .record(z.string().min(1).max(200), Criterion)
        .refine((options) => Object.keys(options).length <= 25, 'A choice has 25 options at most')
        .describe('Each option, and when to choose it.'),
    }),
    z.strictObject({
      type: z.literal('score'),
      ...asked,
      criteria: z.array(Criterion).min(2).max(10).describe('The levels, lowest first.'),
    }),
  ])
  .meta({ id: 'Question' });
export type Question = z.infer<typeof Question>;

export const Inquiry = z.strictObject({
  state: z.unknown().describe('What all the questions are about.'),
  questions: z.record(z.string().min(1).max(200), Question),
});
export type Inquiry = z.infer<typeof Inquiry>;

export const JudgeAnswers = z
  .record(z.string(), z.union([z.number(), z.string()]))
  .describe('By question: the probability of yes, an option, or a place among the levels, from 0.');
export type JudgeAnswers = z.infer<typeof JudgeAnswers>;

/** Between these, a yes/no answer is unsure. */
export const certainty = { yes: 0.8, no: 0.2 } as const;
