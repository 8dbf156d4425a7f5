import { z } from 'zod';

export const Retention = z.strictObject({
  retention_days: z.int().min(1).max(36_500).nullable().default(null).describe('Null keeps them for ever.'),
});
