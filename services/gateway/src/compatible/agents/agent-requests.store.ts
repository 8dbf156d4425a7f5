import { createHash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { Injectable } from '@nestjs/common';
import { type Caller, ownerOf, scopeOf } from '@tenon/contracts';
import { Database } from '@tenon/database';
import type { FastifyRequest } from 'fastify';

const day = 86_400;
const unknownTimeoutSeconds = 3600;
/** The SDKs wait a minute at most before they retry. */
const retrySeconds = 120;

export interface AgentRequest {
  /** The idempotency key of its run. */
  id: string;
  session_id: string;
}

/**
 * Recognises a retry. The SDKs send no idempotency key, but they number their attempts, so a retry is
 * the same bytes from the same key with a higher number. The function is in prisma/functions/agent-requests.sql.
 */
@Injectable()
export class AgentRequestsStore {
  constructor(private readonly database: Database) {}

  /** The request that this one repeats, or else this one, now stored. */
  join(
    caller: Caller,
    request: FastifyRequest,
    key: string | undefined,
    session_id: string,
  ): Promise<AgentRequest> {
    const { id, url, headers, body } = request;
    const fingerprint = createHash('sha256')
      .update(JSON.stringify([url, headers['x-tenon-session'], key ?? caller.key]))
      .update(body as Buffer)
      .digest('hex');
    const attempt = wholeNumber(headers['x-stainless-retry-count']) ?? 0;
    return this.database.call(scopeOf(caller), 'join_agent_request', {
      request: { id, owner: ownerOf(caller), fingerprint, key, attempt, session_id },
      seconds: key ? day : timeoutOf(headers) + retrySeconds,
    });
  }
}

/** How long the client may take to give up on this attempt. Python's SDKs use the second name. */
function timeoutOf(headers: IncomingHttpHeaders): number {
  const seconds = wholeNumber(headers['x-stainless-timeout'] ?? headers['x-stainless-read-timeout']);
  return Math.min(seconds ?? unknownTimeoutSeconds, day);
}

function wholeNumber(header: string | string[] | undefined): number | undefined {
  const digits = /^\d{1,9}/.exec(header?.toString() ?? '');
  return digits ? Number(digits[0]) : undefined;
}
