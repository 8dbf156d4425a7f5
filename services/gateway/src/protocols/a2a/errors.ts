import {
  A2AError,
  RequestMalformedError,
  TaskNotFoundError,
  UnsupportedOperationError,
} from '@a2a-js/sdk/errors';
import type { ErrorCode } from '@tenon/contracts';
import { toFailure } from '@tenon/runtime';

const byCode: Partial<Record<ErrorCode, new (message: string) => Error>> = {
  invalid_request: RequestMalformedError,
  too_large: RequestMalformedError,
  not_found: TaskNotFoundError,
  conflict: UnsupportedOperationError,
  forbidden: UnsupportedOperationError,
};

/** The SDK would send the message of any error to the client, an unexpected one's too. */
export function toA2aError(error: unknown): Error {
  if (error instanceof A2AError) return error;
  const { code, message } = toFailure(error);
  return new (byCode[code] ?? Error)(message);
}

export function rethrow(error: unknown): never {
  throw toA2aError(error);
}
