import { z } from 'zod';
import { waitOption } from './settings.ts';

export const GuardOptions = z.strictObject({ wait_ms: waitOption(4000) });

export const JudgedApprovalOptions = z.strictObject({ wait_ms: waitOption(4000) });

export const ConstraintsOptions = z.strictObject({
  wait_ms: waitOption(5000),
});

export const InjectionOptions = z.strictObject({
  tools: z
    .array(z.string().min(1).max(200))
    .max(100)
    .default(['web_fetch', 'web_search', 'mcp_*'])
    .describe('Whose results are screened; * stands for any text.'),
  wait_ms: waitOption(6000),
});
