import { Injectable } from '@nestjs/common';
import { hasCode, type Usage } from '@tenon/contracts';
import { Egress } from '@tenon/egress';
import { pause } from '@tenon/runtime';
import { noTokens } from '../protocols/protocol.ts';
import { ProviderFailure } from '../protocols/provider-failure.ts';
import { type Charge, Ledger } from '../usage/ledger.ts';
import type { Call, Errand } from './call.ts';
import { Deadlines, exchange, timeoutsOf } from './exchange.ts';
import { Slots } from './slots.ts';
import { countRequest, inProviderSpan, timeFirstToken } from './telemetry.ts';

export interface Delivered<Result> {
  result: Result;
  usage: Usage;
  estimated: boolean;
}

const nothing = { tokens: noTokens, searches: 0, estimated: false };

/** Sends one request to one model until it succeeds. This is the only layer that retries a provider's failures. */
@Injectable()
export class Attempts {
  constructor(
    private readonly egress: Egress,
    private readonly slots: Slots,
    private readonly ledger: Ledger,
  ) {}

  /** Gives up rather than wait longer than `longestWaitMs` between two attempts. */
  async deliver<Result>(
    call: Call,
    errand: Errand<Result>,
    longestWaitMs: number,
  ): Promise<Delivered<Result>> {
    const { target } = errand;
    let endsAt: number | undefined;
    for (let count = 1; ; count++) {
      call.signal.throwIfAborted();
      const attempt = new AbortController();
      const abort = (): void => attempt.abort(call.signal.reason);
      call.signal.addEventListener('abort', abort);
      try {
        // The slot comes first, so that a request that is waiting holds no money.
        return await this.slots.inTurn(call.caller.tenant, target, attempt, () =>
          inProviderSpan(call, errand, () =>
            this.send(call, errand, attempt, (endsAt ??= Date.now() + timeoutsOf(target).total_ms)),
          ),
        );
      } catch (error) {
        if (!(error instanceof ProviderFailure) || !error.retryable) throw error;
        const waitMs =
          error.retryAfterMs ?? Math.min(250 * 2 ** count, longestWaitMs) * (0.5 + Math.random() / 2);
        const tooLate = waitMs > longestWaitMs || Date.now() + waitMs >= (endsAt ?? Infinity);
        if (count >= (target.provider.max_attempts ?? 3) || tooLate || !errand.takeBack()) throw error;
        await pause(waitMs, call.signal);
      } finally {
        call.signal.removeEventListener('abort', abort);
      }
    }
  }

  private async send<Result>(
    call: Call,
    errand: Errand<Result>,
    attempt: AbortController,
    endsAt: number,
  ): Promise<Delivered<Result>> {
    const close = await this.ledger.open(call, errand);
    const settle = async (charge: Charge): Promise<Usage> => {
      const usage = await close(charge);
      countRequest(errand.target, charge.outcome, usage);
      return usage;
    };
    const sent = !attempt.signal.aborted;
    const deadlines = new Deadlines(attempt, timeoutsOf(errand.target), endsAt);
    const noteOutput = timeFirstToken(errand.target);
    const reading = errand.read(() => {
      deadlines.progress();
      noteOutput();
    });
    let result: Result;
    try {
      attempt.signal.throwIfAborted();
      await exchange(this.egress.dispatcher(errand.target.allow), errand, attempt.signal, (data) =>
        reading.push(data),
      );
      result = reading.finish();
    } catch (error) {
      const free =
        !sent || hasCode(error, 'egress_refused') || (error instanceof ProviderFailure && error.refused);
      await settle({
        ...(free ? nothing : reading.consumed()),
        outcome: call.signal.aborted ? 'cancelled' : 'failed',
      });
      throw error;
    } finally {
      deadlines.clear();
    }
    const consumed = reading.consumed();
    return {
      result,
      usage: await settle({ ...consumed, outcome: 'completed' }),
      estimated: consumed.estimated,
    };
  }
}
