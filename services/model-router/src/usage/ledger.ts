import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { type BudgetState, newId, TenonError, type Usage } from '@tenon/contracts';
import { log, repeat, whileUnavailable } from '@tenon/runtime';
import { ConfigsStore } from '@tenon/tenancy';
import type { Call, Errand } from '../calls/call.ts';
import { noTokens } from '../protocols/protocol.ts';
import { BudgetsStore, type HoldId, type UsageRecord } from './budgets.store.ts';
import { type Consumption, costOf, highestCost } from './pricing.ts';

/** A fifth of a hold's life. */
const renewMs = 2000;
const postgresRestartMs = 60_000;
/** Above every budget, and within what Postgres and a double both hold. */
const mostNanos = 2e18;

export interface Charge extends Consumption {
  outcome: 'completed' | 'failed' | 'cancelled' | 'lost';
  estimated: boolean;
}

/** Every request to a provider opens an entry here before it is sent, and settles it once. */
@Injectable()
export class Ledger implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly holds = new Set<HoldId>();
  private stopRenewing?: () => Promise<void>;

  constructor(
    private readonly store: BudgetsStore,
    private readonly configs: ConfigsStore,
  ) {}

  onApplicationBootstrap(): void {
    this.stopRenewing = repeat('renewing budget holds', renewMs, async () => {
      for (const lost of await this.store.renew([...this.holds])) await this.store.settleLost(lost);
    });
  }

  async onModuleDestroy(): Promise<void> {
    await this.stopRenewing?.();
  }

  /** Reserves the most that the request can cost, if a budget applies. Returns what settles it. */
  async open(call: Call, errand: Errand): Promise<(charge: Charge) => Promise<Usage>> {
    const hold = { tenant_id: call.caller.tenant, id: newId('use') };
    if (call.catalogue.mayHaveBudget(call.caller) && (await this.reserve(call, errand, hold.id)))
      this.holds.add(hold);
    return async (charge) => {
      const record = toRecord(call, errand, hold.id, charge);
      await this.settle(hold, record);
      return { ...charge.tokens, cost_usd: record.cost_nanos / 1e9 };
    };
  }

  private async reserve(call: Call, errand: Errand, id: string): Promise<boolean> {
    const ceiling = errand.ceiling();
    const nanos = Math.min(highestCost(ceiling, errand.target.spec), mostNanos);
    // Nobody will know how far the answer got, so all of it is assumed.
    const input_tokens = Math.min(errand.estimateInput(), ceiling.input);
    const tokens = { ...noTokens, input_tokens, output_tokens: ceiling.output };
    const ifLost = toRecord(call, errand, id, { tokens, searches: 0, outcome: 'lost', estimated: true });

    const version = call.unconfirmed ? call.catalogue.config.version : undefined;
    const reservation = await this.store.reserve(call.caller.tenant, ifLost, nanos, version);
    if (reservation.outcome === 'stale') throw new TenonError('conflict', 'The configuration has changed.');
    call.unconfirmed = false;
    if (!('budget' in reservation)) return reservation.outcome === 'held';
    throw reservation.outcome === 'unpriced'
      ? refuseUnpriced(reservation.budget, errand.unpriced)
      : refuseExcess(reservation.budget, nanos / 1e9);
  }

  /** Never fails: the provider has done the work, and an error would have the caller ask for it again. */
  private async settle(hold: HoldId, record: UsageRecord): Promise<void> {
    try {
      const version = await whileUnavailable({ forMs: postgresRestartMs }, () =>
        this.store.settle(hold.tenant_id, record, this.holds.has(hold)),
      );
      // Loads the configuration if it has changed, for a replica that missed the broadcast.
      if (version) await this.configs.at(hold.tenant_id, version);
    } catch (err) {
      log.error({ err, tenant: hold.tenant_id, record }, 'could not record usage');
    } finally {
      this.holds.delete(hold);
    }
  }
}

function toRecord(
  { caller, origin }: Call,
  { target, unpriced }: Errand,
  id: string,
  charge: Charge,
): UsageRecord {
  const { tokens, ...how } = charge;
  return {
    id,
    provider: target.provider.name,
    model: target.ref,
    user_id: caller.user,
    key_id: caller.key,
    ...origin,
    ...tokens,
    ...how,
    cost_nanos: costOf(charge, target.spec),
    unpriced: unpriced !== undefined,
  };
}

function nameOf({ of, period, limit_usd }: BudgetState): string {
  return `the ${of}'s budget of ${dollars(limit_usd)} a ${period}`;
}

function dollars(usd: number): string {
  return `$${usd.toFixed(9).replace(/\.?0+$/, '')}`;
}

function refuseExcess(budget: BudgetState, needed_usd: number): TenonError {
  const { spent_usd, held_usd, resets_at } = budget;
  return new TenonError(
    'budget_exceeded',
    `This call may cost up to ${dollars(needed_usd)}, which does not fit ${nameOf(budget)}: ${dollars(spent_usd)} is spent, and calls under way hold ${dollars(held_usd)}. The budget starts again at ${resets_at}. A lower output limit reserves less.`,
    { ...budget, needed_usd },
  );
}

function refuseUnpriced(budget: BudgetState, unpriced?: string): TenonError {
  return new TenonError(
    'budget_exceeded',
    `This call cannot be held to ${nameOf(budget)}: ${unpriced}. A budget lets such calls through with allow_unpriced.`,
    { ...budget, unpriced },
  );
}
