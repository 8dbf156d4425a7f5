import { z } from 'zod';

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

/** An expected failure. Its message is written for the caller, and crosses the bus unchanged. */
export class TenonError extends Error {
  readonly code: ErrorCode;
  /** `retry_after`, in seconds, becomes the Retry-After header. */
  readonly details: Failure['details'];

  constructor(code: ErrorCode, message: string, details?: Failure['details']) {
    super(message);
    this.code = code;
    this.details = details;
  }

  static from({ code, message, details }: Failure): TenonError {
    return new TenonError(code, message, details);
  }

  toJSON(): Failure {
    return { code: this.code, message: this.message, details: this.details };
  }
}

export function hasCode(error: unknown, code: ErrorCode): error is TenonError {
  return error instanceof TenonError && error.code === code;
}

/** Another tenant's or user's object gets this same answer, so that ids reveal nothing. */
export function notFound(what: string, id: string): never {
  throw new TenonError('not_found', `There is no ${what} "${id}".`);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
