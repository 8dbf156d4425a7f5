import { z } from 'zod';

export * from './tenon-error.ts';

/** Every error code, with the HTTP status that it has when it answers a request. */
export const errorStatus = {
  invalid_request: 400,
  no_model: 400,
  context_overflow: 400,
  unauthenticated: 401,
  budget_exceeded: 402,
  forbidden: 403,
  egress_refused: 403,
  not_found: 404,
  conflict: 409,
  cancelled: 409,
  too_large: 413,
  step_limit: 422,
  goal_not_met: 422,
  model_refused: 422,
  tool_failed: 422,
  invalid_output: 422,
  rate_limited: 429,
  internal: 500,
  provider_error: 502,
  unavailable: 503,
} as const;

export type ErrorCode = keyof typeof errorStatus;

export const Failure = z.object({
  code: z.enum(Object.keys(errorStatus) as ErrorCode[]),
  message: z.string(),
  details: z.record(z.string(), z.unknown()).optional(),
});
export type Failure = z.infer<typeof Failure>;

export const ErrorResponse = z
  .object({ error: Failure.extend({ request_id: z.string() }) })
  .meta({ id: 'Error' });
