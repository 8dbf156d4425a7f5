import { z } from 'zod';

/** What a backend tells the agent and its function tools about a run. */
export type BackendContext = string | Record<string, unknown>;

export function backendContext(maxBytes: number): z.ZodType<BackendContext, BackendContext> {
  return z
    .union([z.string().min(1), z.record(z.string(), z.unknown())])
    .refine((value) => new TextEncoder().encode(JSON.stringify(value)).length <= maxBytes, {
      error: `This context may be ${maxBytes / 1024} KiB of JSON at most`,
      params: { too_large: true },
    })
    .describe('For the model and the function tools. End users can neither set nor read it.');
}
