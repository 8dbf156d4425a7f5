import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { type BudgetState, newId, TenonError, type Usage } from '@tenon/contracts';
import { log, repeat, whileUnavailable } from '@tenon/runtime';
import { ConfigsStore } from '@tenon/tenancy';
import type { Call, Errand } from '../calls/call.ts';
import { noTokens } from '../protocols/protocol.ts';
import { Batches } from './batches.ts';
import { BudgetsStore, type HoldId, type Renewal, type UsageRecord } from './budgets.store.ts';
import { type Ceiling, type Consumption, costOf, highestCost } from './pricing.ts';

/** A fifth of a hold's life. */
const renewMs = 2000;
const postgresRestartMs = 60_000;
/** Above every budget, and within what Postgres and a double both hold. */
const mostNanos = 2e18;

export interface Charge extends Consumption {
  outcome: 'completed' | 'failed' | 'cancelled' | 'lost';
  estimated: boolean;
}

interface Entry extends HoldId {
  call: Call;
  errand: Errand;
  openedAt: number;
  /** Whether it has a row among the holds. */
  held: boolean;
}

/** Every request to a provider opens an entry here before it is sent, and settles it once. */
@Injectable()
export class Ledger implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly entries = new Set<Entry>();
  private readonly batches: Batches;
  private stopRenewing?: () => Promise<void>;

  constructor(
    private readonly store: BudgetsStore,
    private readonly configs: ConfigsStore,
  ) {
    this.batches = new Batches(store);
  }

  onApplicationBootstrap(): void {
    this.stopRenewing = repeat('renewing budget holds', renewMs, () => this.renew());
  }

  async onModuleDestroy(): Promise<void> {
    await this.stopRenewing?.();
  }

  /** Reserves the most that the request can cost, if a budget applies. Returns what settles it. */
  async open(call: Call, errand: Errand): Promise<(charge: Charge) => Promise<Usage>> {
    const entry: Entry = {
      tenant_id: call.caller.tenant,
      id: newId('use'),
      call,
      errand,
      openedAt: Date.now(),
      held: false,
    };
    if (call.catalogue.mayHaveBudget(call.caller)) entry.held = await this.reserve(entry);
    this.entries.add(entry);
    return async (charge) => {
      const record = toRecord(entry, charge);
      await this.settle(entry, record);
      return { ...charge.tokens, cost_usd: record.cost_nanos / 1e9 };
    };
  }

  /** A long request with no budget gets an empty hold here, off its own path, so that a crash is charged too. */
  private async renew(): Promise<void> {
    const holds: Renewal[] = [];
    for (const entry of this.entries) {
      const { tenant_id, id, held, openedAt } = entry;
      if (!held && Date.now() - openedAt < renewMs / 2) continue;
      holds.push({ tenant_id, id, record: held ? undefined : ifLost(entry, entry.errand.ceiling()) });
      entry.held = true;
    }
    for (const lost of await this.store.renew(holds)) await this.store.settleLost(lost);
  }

  private async reserve(entry: Entry): Promise<boolean> {
    const { call, errand } = entry;
    const ceiling = errand.ceiling();
    const nanos = Math.min(highestCost(ceiling, errand.target.spec), mostNanos);
    const version = call.unconfirmed ? call.catalogue.config.version : undefined;
    const reservation = await this.batches.reserve(
      call.caller.tenant,
      ifLost(entry, ceiling),
      nanos,
      version,
    );
    if (reservation.outcome === 'stale') throw new TenonError('conflict', 'The configuration has changed.');
    call.unconfirmed = false;
    if (!('budget' in reservation)) return reservation.outcome === 'held';
    throw reservation.outcome === 'unpriced'
      ? refuseUnpriced(reservation.budget, errand.unpriced)
      : refuseExcess(reservation.budget, nanos / 1e9);
  }

  /** Never fails: the provider has done the work, and an error would have the caller ask for it again. */
  private async settle(entry: Entry, record: UsageRecord): Promise<void> {
    try {
      const version = await whileUnavailable({ forMs: postgresRestartMs }, () =>
        this.batches.settle(entry.tenant_id, record, entry.held),
      );
      // Loads the configuration if it has changed, for a replica that missed the broadcast.
      if (version) await this.configs.at(entry.tenant_id, version);
    } catch (err) {
      log.error({ err, tenant: entry.tenant_id, record }, 'could not record usage');
    } finally {
      this.entries.delete(entry);
    }
  }
}

/** Nobody will know how far the answer got, so all of it is assumed. */
function ifLost(entry: Entry, { input, output }: Ceiling): UsageRecord {
  const tokens = {
    ...noTokens,
    input_tokens: Math.min(entry.errand.estimateInput(), input),
    output_tokens: output,
  };
  return toRecord(entry, { tokens, searches: 0, outcome: 'lost', estimated: true });
}

function toRecord(
  { id, call: { caller, origin }, errand: { target, unpriced } }: Entry,
  charge: Charge,
): UsageRecord {
  const { tokens, ...how } = charge;
  return {
    id,
    provider: target.provider.name,
    model: target.ref,
    operator_paid: target.offered,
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
