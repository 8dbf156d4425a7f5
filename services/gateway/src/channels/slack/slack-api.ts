import {
  type Logger,
  LogLevel,
  WebAPIHTTPError,
  WebAPIPlatformError,
  WebAPIRateLimitedError,
  WebAPIRequestError,
  type WebClientOptions,
} from '@slack/web-api';
import { messageOf, type SlackSettings, TenonError } from '@tenon/contracts';
import type { RequestInit } from 'undici';
import { type Network, statusError } from '../network.ts';

const passing = /^(internal_error|fatal_error|service_unavailable|request_timeout|ratelimited|rate_limited)$/;

const ignore = (): void => {};

/** The SDK would print tenants' messages to the console. Its failures reach the channel's status instead. */
export const silence: Logger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  setLevel: ignore,
  setName: ignore,
  getLevel: () => LogLevel.ERROR,
};

/** The SDK's own retries are off: they would post again without first looking whether the post arrived. */
export function clientOptions({ api_url }: SlackSettings, network: Network): WebClientOptions {
  return {
    slackApiUrl: api_url,
    fetch: (url, init) => network.fetch(url, init as RequestInit),
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    timeout: 15_000,
  };
}

export function translateError(error: unknown): never {
  if (error instanceof TenonError) throw error;
  if (error instanceof WebAPIRequestError) translateError(error.original);
  if (error instanceof WebAPIRateLimitedError) {
    const retry_after = Math.min(Math.max(error.retryAfter, 1), 3600);
    throw new TenonError('rate_limited', 'Slack’s rate limit was reached.', { retry_after });
  }
  if (error instanceof WebAPIHTTPError)
    throw statusError(error.statusCode, `Slack answered ${error.statusCode}.`);
  if (!(error instanceof WebAPIPlatformError)) throw new TenonError('unavailable', messageOf(error));
  const reason = String(error.data.error).slice(0, 100);
  throw new TenonError(passing.test(reason) ? 'unavailable' : 'provider_error', `Slack answered ${reason}.`, {
    reason,
  });
}
