import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException } from '@nestjs/common';
import { errorStatus, type Failure, TenonError } from '@tenon/contracts';
import { toFailure } from '@tenon/runtime';
import type { FastifyError, FastifyReply } from 'fastify';

/** The body of an error answer. The compatible endpoints have shapes of their own. */
export type ErrorShape = (failure: Failure, requestId: string) => object;

const tenonShape: ErrorShape = (failure, request_id) => ({ error: { ...failure, request_id } });

/** Fastify refuses some requests before a route sees them. */
function describe(error: unknown): Failure {
  const status =
    error instanceof HttpException ? error.getStatus() : (error as Partial<FastifyError>).statusCode;
  if (error instanceof TenonError || status === undefined || status >= 500) return toFailure(error);
  if (status === 413) return { code: 'too_large', message: 'A request body may be 32 MiB at most.' };
  return { code: status === 404 ? 'not_found' : 'invalid_request', message: (error as Error).message };
}

export function sendError(error: unknown, reply: FastifyReply, shape: ErrorShape = tenonShape): void {
  const failure = describe(error);
  if (reply.raw.headersSent) {
    reply.raw.end();
    return;
  }
  const status = errorStatus[failure.code];
  if (status === 429 || status === 503)
    void reply.header('retry-after', Math.ceil(Number(failure.details?.retry_after ?? 1)));
  if (status === 401) void reply.header('www-authenticate', 'Bearer');
  // Closing at once would reset a client that is still sending, before it has read this answer.
  if (status === 413) void reply.removeHeader('connection');
  void reply
    .status(status)
    .header('x-request-id', reply.request.id)
    .type('application/json')
    .send(shape(failure, reply.request.id));
}

@Catch()
export class UnroutedRequests implements ExceptionFilter {
  catch(error: unknown, host: ArgumentsHost): void {
    sendError(error, host.switchToHttp().getResponse());
  }
}
