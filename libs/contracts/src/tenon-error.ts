// Apart from the schemas, so that the client can be built without zod.
import type { ErrorCode, Failure } from './errors.ts';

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
