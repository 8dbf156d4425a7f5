import { Injectable } from '@nestjs/common';
import { cleanText, type ProviderErrorDetails, TenonError } from '@tenon/contracts';
import { pause } from '@tenon/runtime';
import { ProviderFailure } from '../protocols/provider-failure.ts';
import type { CatalogueEntry, Target } from '../providers/catalogue.ts';
import { Attempts, type Delivered } from './attempts.ts';
import type { Call, Errand } from './call.ts';
import { CoolDowns } from './cool-downs.ts';

const longestWaitMs = 30_000;
/** Waiting is worth less when another model could answer now. */
const longestWaitBeforeFallbackMs = 2000;

interface Failed {
  errand: Errand;
  failure: ProviderFailure;
}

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
    const failures: Failed[] = [];
    for (const entry of order) {
      const errand = errandFor(call.catalogue.target(entry));
      const patienceMs = entry === order.at(-1) ? longestWaitMs : longestWaitBeforeFallbackMs;
      try {
        return { ...(await this.deliverWhenOpen(call, errand, patienceMs)), target: errand.target };
      } catch (failure) {
        if (!(failure instanceof ProviderFailure)) throw failure;
        failures.push({ errand, failure });
        if (failure.blamesRequest || entry === order.at(-1) || !errand.takeBack()) break;
      }
    }
    throw toError(call, failures, missing);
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
      if (failure instanceof ProviderFailure && !failure.blamesRequest)
        this.coolDowns.start(call, errand.target, failure);
      throw failure;
    }
  }
}

function toError({ catalogue }: Call, failures: Failed[], missing: string[]): TenonError {
  const { errand, failure } = failures.at(-1) as Failed;
  const sentences = failures.map(describe);
  if (missing.length > 0 && !failure.blamesRequest)
    sentences.push(`These fallbacks name no chat model of this tenant: ${missing.join(', ')}.`);
  const waits = failures.flatMap((failed) => failed.failure.retryAfterMs ?? []);
  const details: ProviderErrorDetails = {
    model: errand.target.ref,
    status: failure.status,
    retry_after: waits.length > 0 ? Math.ceil(Math.min(...waits) / 1000) : undefined,
  };
  const message = cleanText(catalogue.config.redact(sentences.join('\n')));
  return new TenonError(failure.overflow ? 'context_overflow' : 'provider_error', message, details);
}

function describe({ errand: { target, url, headers }, failure }: Failed): string {
  const { retryAfterMs, status } = failure;
  const reset = retryAfterMs
    ? ` (it can be asked again at ${new Date(Date.now() + retryAfterMs).toISOString()})`
    : '';
  if (!target.offered)
    return `${target.ref} at ${url.origin}${url.pathname} failed with ${failure.message}${reset}`;

  // Providers quote a key that they refuse, sometimes only in part, and a tenant may not see the operator's.
  if (status === 401 || status === 403)
    return `${target.ref} refused the operator's credential with HTTP ${status}.`;
  const secrets = [target.provider.api_key?.trim() ?? '', ...Object.values(headers)].filter(
    ({ length }) => length >= 6,
  );
  const message = secrets.reduce((text, secret) => text.replaceAll(secret, '[secret]'), failure.message);
  return `${target.ref} failed with ${message}${reset}`;
}
