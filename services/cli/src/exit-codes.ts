import type { ErrorCode } from '@tenon/contracts';

export const exitCode = {
  /** The work was tried and failed, or a check found something. */
  failure: 1,
  usage: 2,
  denied: 3,
  notFound: 4,
  conflict: 5,
  limited: 6,
  unavailable: 7,
  interrupted: 130,
} as const;

const byError: Partial<Record<ErrorCode, number>> = {
  invalid_request: exitCode.usage,
  too_large: exitCode.usage,
  unauthenticated: exitCode.denied,
  forbidden: exitCode.denied,
  egress_refused: exitCode.denied,
  not_found: exitCode.notFound,
  conflict: exitCode.conflict,
  budget_exceeded: exitCode.limited,
  rate_limited: exitCode.limited,
  unavailable: exitCode.unavailable,
  cancelled: exitCode.interrupted,
};

export function exitCodeOf(code: ErrorCode): number {
  return byError[code] ?? exitCode.failure;
}
