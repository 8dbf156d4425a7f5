import { type ErrorCode, TenonError } from '@tenon/contracts';
import { log } from '@tenon/runtime';

interface DriverCause {
  kind?: string;
  originalCode?: string;
  originalMessage?: string;
}

interface PrismaError {
  code?: string;
  message?: string;
  cause?: DriverCause;
  meta?: { driverAdapterError?: { cause?: DriverCause } };
}

const unreachableKinds = new Set([
  'DatabaseNotReachable',
  'ConnectionClosed',
  'SocketTimeout',
  'TooManyConnections',
]);

/** SQLSTATEs for a lost connection, an idle transaction, a deadlock, too few resources and a shutdown; and socket errors. */
const passingCodes = /^(08|25P03|40P01|53|57P|P1001|P1017|P2028|ECONN|EPIPE|ETIMEDOUT)/;
const passingMessages =
  /Connection terminated|timeout exceeded when trying to connect|not queryable|after calling end on the pool/;

/** Throws a refusal of a SQL function or an outage as a TenonError, and anything else as it is. */
export function translateError(error: unknown): never {
  if (error instanceof TenonError || !(error instanceof Error)) throw error;
  const { code = '', message = '', meta, cause: direct } = error as PrismaError;
  const cause = meta?.driverAdapterError?.cause ?? direct ?? { originalCode: code, originalMessage: message };

  if (cause.originalCode === 'TN000') {
    const [, refusal, text = ''] = /^(\w+): (.*)$/s.exec(cause.originalMessage ?? '') ?? [];
    throw new TenonError(refusal as ErrorCode, text);
  }
  if (cause.originalCode === '23505') {
    throw new TenonError('conflict', 'Another request created this at the same moment. Try again.');
  }
  if (
    unreachableKinds.has(cause.kind ?? '') ||
    passingCodes.test(cause.originalCode ?? code) ||
    passingMessages.test(message)
  ) {
    log.warn({ cause: cause.originalMessage ?? cause.kind ?? message }, 'Postgres is not available');
    throw new TenonError('unavailable', 'Postgres is not available.');
  }
  throw error;
}
