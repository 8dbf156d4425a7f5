import { trace } from '@opentelemetry/api';
import { type Failure, TenonError } from '@tenon/contracts';
import { type Logger, pino } from 'pino';

export const log: Logger = pino(
  {
    level: process.env.TENON_LOG_LEVEL || 'info',
    base: { pid: process.pid },
    formatters: { level: (level) => ({ level }) },
    timestamp: pino.stdTimeFunctions.isoTime,
    mixin: () => ({ trace_id: trace.getActiveSpan()?.spanContext().traceId }),
  },
  process.stderr,
);

/** What a caller may be told of an error. An unexpected one is logged, and its message kept back. */
export function toFailure(error: unknown): Failure {
  if (error instanceof TenonError) return error.toJSON();
  log.error({ err: error }, 'unexpected error');
  return { code: 'internal', message: 'Tenon hit an unexpected error. The service’s log has the cause.' };
}
