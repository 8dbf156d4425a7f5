import { z } from 'zod';
import { Timestamp } from '../ids.ts';

export const functionEvents = {
  'function.requested': z.object({
    call_id: z.string(),
    name: z.string(),
    input: z.record(z.string(), z.unknown()),
    expires_at: Timestamp,
    for_backend: z.boolean().optional().describe('Only a service or admin key may post the result.'),
  }),
};
