import { errorStatus, type Failure, type ProviderErrorDetails, TenonError } from '@tenon/contracts';
import type { FastifyReply } from 'fastify';
import type { ErrorShape } from '../http/errors.ts';

const typeOfStatus: Record<number, string> = {
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  503: 'overloaded_error',
};

function typeOf({ code }: Failure): string {
  const status = errorStatus[code];
  return typeOfStatus[status] ?? (status < 500 ? 'invalid_request_error' : 'api_error');
}

export function openAiFault(failure: Failure): Record<'message' | 'type' | 'code' | 'param', string | null> {
  const { code, message, details } = failure;
  const param = details?.known ? 'model' : (details?.issues as { field: string }[] | undefined)?.[0]?.field;
  // Clients know these two by OpenAI's names, and shorten the prompt or choose another model.
  const known = code === 'context_overflow' ? 'context_length_exceeded' : details?.known && 'model_not_found';
  return { message, type: typeOf(failure), param: param ?? null, code: (known as string) ?? code };
}

export const openAiError: ErrorShape = (failure) => ({ error: openAiFault(failure) });

export const anthropicError: ErrorShape = (failure, request_id) => {
  // Anthropic has no code for it, so its clients look for these words.
  const message = (failure.code === 'context_overflow' ? 'prompt is too long: ' : '') + failure.message;
  return { type: 'error', error: { ...failure, type: typeOf(failure), message }, request_id };
};

/** For the routes that both vendors' SDKs call. */
export const eitherError: ErrorShape = (failure, request_id) => ({
  type: 'error',
  error: openAiFault(failure),
  request_id,
});

/** Both SDKs obey this header, whatever the status. */
export function forbidRetry(reply: FastifyReply): void {
  void reply.header('x-should-retry', 'false');
}

/** The router's failure with the status that the client would have had from a provider. */
export function asFromProvider(error: unknown, reply: FastifyReply): unknown {
  if (!(error instanceof TenonError)) return error;
  const { code, message, details } = error;
  if (details?.known) return new TenonError('not_found', message, details);
  if (code !== 'provider_error') return error;
  const { status } = (details ?? {}) as Partial<ProviderErrorDetails>;
  if (status === 400 || status === 422) return new TenonError('invalid_request', message, details);
  if (status === 413) return new TenonError('too_large', message, details);
  if (status === 429) return new TenonError('rate_limited', message, details);
  // The router has retried already, and an SDK's retries would multiply that.
  forbidRetry(reply);
  return error;
}
