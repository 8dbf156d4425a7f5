import { z } from 'zod';
import { procedure } from '../procedure.ts';

export const OutputSchema = z
  .record(z.string(), z.unknown())
  .refine((schema) => JSON.stringify(schema).length <= 65_536, {
    error: 'A schema may be 65,536 characters of JSON at most',
    params: { too_large: true },
  })
  .describe('A JSON Schema that the final answer must fit. The run then has output_json.');
export type OutputSchema = z.infer<typeof OutputSchema>;

/** Refuses a schema that cannot be applied. */
export const checkOutputSchema = procedure<{ tenant: string; schema: OutputSchema }, void>(
  'session',
  'checkOutputSchema',
);
