import { z } from 'zod';

export const Budget = z
  .strictObject({
    usd: z.number().min(0).max(1_000_000_000),
    period: z.enum(['day', 'month']).describe('In UTC.'),
    allow_unpriced: z
      .boolean()
      .optional()
      .describe('Lets through what has no price, although the budget cannot count it.'),
  })
  .meta({ id: 'Budget' });
export type Budget = z.infer<typeof Budget>;

/** What a tenant, a user and a key can each be held to. */
export const Limits = z.strictObject({
  requests_per_minute: z.int().min(1).max(100_000_000).optional(),
  budget: Budget.optional(),
});
export type Limits = z.infer<typeof Limits>;

export const UserLimits = Limits.extend({
  concurrent_runs: z.int().min(1).max(100_000).optional().describe('Further runs wait their turn.'),
});
export type UserLimits = z.infer<typeof UserLimits>;
