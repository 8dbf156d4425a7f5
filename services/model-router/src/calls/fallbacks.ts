import { Injectable } from '@nestjs/common';
import { cleanText, type ErrorCode, type ProviderErrorDetails, TenonError } from '@tenon/contracts';
import { pause } from '@tenon/runtime';
import { ProviderFailure } from '../protocols/provider-failure.ts';
import type { CatalogueEntry, Target } from '../providers/catalogue.ts';
import { Attempts, type Delivered } from './attempts.ts';
import type { Call, Errand } from './call.ts';
import { CoolDowns } from './cool-downs.ts';

const shortestSecret = 6;
const longestWaitMs = 30_000;
/** Waiting is worth less when another model could answer now. */
const longestWaitBeforeFallbackMs = 2000;

/** Why Tenon itself may refuse a model. For a fallback, that is no reason to give up on the others. */
const refusals: ErrorCode[] = ['budget_exceeded', 'invalid_request', 'egress_refused'];

/** Takes a call down a chain of models, until one answers. */
@Injectable()
export class Fallbacks {
  constructor(
    private readonly attempts: Attempts,
    private readonly coolDowns: CoolDowns,
  ) {}

  async deliver<Result>(
    call: Call,
    { chain, missing = [] }: { chain: CatalogueEntry[]; missing?: string[] },
    errandFor: (target: Target) => Errand<Result>,
  ): Promise<Delivered<Result> & { target: Target }> {
    const isCooling = (entry: CatalogueEntry): number => Number(this.coolDowns.of(call, entry) !== undefined);
    const order = chain.toSorted((a, b) => isCooling(a) - isCooling(b));
    const errors: TenonError[] = [];
    for (const entry of order) {
      const [isFallback, isLast] = [entry !== chain[0], entry === order.at(-1)];
      let errand: Errand<Result> | undefined;
      try {
        errand = errandFor(call.catalogue.target(entry));
        const patienceMs = isLast ? longestWaitMs : longestWaitBeforeFallbackMs;
        return { ...(await this.deliverWhenOpen(call, errand, patienceMs)), target: errand.target };
      } catch (error) {
        if (errand && error instanceof ProviderFailure) {
          errors.push(toError(errand, error));
          if (error.blamesRequest && !isFallback) throw together(call, errors, []);
          if (!isLast && !errand.takeBack()) break;
        } else if (isFallback && error instanceof TenonError && refusals.includes(error.code)) {
          errors.push(new TenonError(error.code, `${entry.ref}: ${error.message}`, error.details));
        } else {
          throw error;
        }
      }
    }
    throw together(call, errors, missing);
  }

  private async deliverWhenOpen<Result>(
    call: Call,
    errand: Errand<Result>,
    patienceMs: number,
  ): Promise<Delivered<Result>> {
    const { closedUntil = 0, status } = this.coolDowns.of(call, errand.target) ?? {};
    const retryAfterMs = closedUntil - Date.now();
    if (retryAfterMs > patienceMs)
      throw new ProviderFailure(`HTTP ${status} earlier`, { status, retryAfterMs });
    if (retryAfterMs > 0) await pause(retryAfterMs, call.signal);
    try {
      return await this.attempts.deliver(call, errand, patienceMs);
    } catch (failure) {
      // A judge, which may be in shadow, must not turn runs away from a model that they share with it.
      if (failure instanceof ProviderFailure && !failure.blamesRequest && call.origin.purpose !== 'judge')
        this.coolDowns.start(call, errand.target, failure);
      throw failure;
    }
  }
}

/** The last error, with the account of every model and the earliest time to try again. */
function together({ catalogue }: Call, errors: TenonError[], missing: string[]): TenonError {
  const { code, details } = errors.at(-1) as TenonError;
  const lines = errors.map(({ message }) => message);
  if (missing.length > 0)
    lines.push(`These fallbacks name no chat model of this tenant: ${missing.join(', ')}.`);
  const soonest = Math.min(...errors.map((error) => Number(error.details?.retry_after ?? Infinity)));
  const message = cleanText(catalogue.config.redact(lines.join('\n')));
  return new TenonError(code, message, { ...details, ...(soonest < Infinity && { retry_after: soonest }) });
}

function toError(errand: Errand, failure: ProviderFailure): TenonError {
  const { status, retryAfterMs, overflow } = failure;
  const retry_after = retryAfterMs && Math.ceil(retryAfterMs / 1000);
  const details: ProviderErrorDetails = { model: errand.target.ref, status, retry_after };
  const reset = retryAfterMs
    ? ` (it can be asked again at ${new Date(Date.now() + retryAfterMs).toISOString()})`
    : '';
  return new TenonError(
    overflow ? 'context_overflow' : 'provider_error',
    describe(errand, failure) + reset,
    details,
  );
}

function describe({ target, url }: Errand, { status, message }: ProviderFailure): string {
  const { ref, provider, spec, offered } = target;
  if (!offered) return `${ref} at ${url.origin}${url.pathname} failed with ${message}`;

  // Providers quote a key that they refuse, sometimes only in part, and a tenant may not see the operator's.
  if (status === 401 || status === 403) return `${ref} refused the operator's credential with HTTP ${status}`;
  const secrets = [provider.api_key ?? '', ...Object.values({ ...provider.headers, ...spec.headers })]
    .flatMap((value) => value.split(/\s+/))
    .filter(({ length }) => length >= shortestSecret);
  return `${ref} failed with ${secrets.reduce((text, secret) => text.replaceAll(secret, '[secret]'), message)}`;
}
