import { pause } from '@tenon/runtime';
import { Clients } from './clients.ts';
import { Faults } from './faults.ts';
import { Installation } from './installation.ts';
import { Backend, Model } from './outside.ts';
import type { Round } from './plan.ts';
import { openTenants, type Tenant, type Tenants } from './tenants.ts';
import { until } from './until.ts';

/** A round's conversations begin over this long: some before its faults, and some during them. */
const arrivalMs = 2500;

/** Plays a plan, and keeps all that the checks need. */
export class Storm {
  readonly installation = new Installation();
  readonly backend = new Backend();
  tenants!: Tenants;
  clients!: Clients;
  faults!: Faults;
  /** When the last fault was over. */
  calmAt: number = 0;
  private readonly model = new Model();
  private readonly conversations: Promise<void>[] = [];

  constructor(readonly rounds: Round[]) {}

  get scheduled(): Tenant[] {
    return Object.values(this.tenants).filter(({ firstInstant }) => firstInstant);
  }

  async blow(): Promise<void> {
    const { installation, model, rounds } = this;
    await installation.start();
    const planned = rounds.flatMap(({ conversations }) => conversations);
    this.tenants = await openTenants(installation.tenon, model, await this.backend.start(), planned);
    this.clients = new Clients(installation.gateways, this.tenants);
    this.faults = new Faults(installation, model, this.tenants.plain.api.key);
    for (const [index, round] of rounds.entries()) {
      const names = round.faults.map(({ kind, target }) => `${kind} ${target}`);
      console.log(
        `  ${new Date().toISOString().slice(11, 19)} ${index + 1}/${rounds.length}: ${names.join(', ')}`,
      );
      await this.play(round);
    }
    this.calmAt = Date.now();
    await this.settle();
  }

  async close(): Promise<void> {
    await this.installation.stop();
    this.backend.close();
  }

  private async play({ faults, conversations }: Round): Promise<void> {
    for (const [index, conversation] of conversations.entries()) {
      const arrived = pause((index * arrivalMs) / conversations.length);
      this.conversations.push(arrived.then(() => this.clients.converse(conversation)));
    }
    const struck = Promise.withResolvers<void>();
    this.model.holdAnAnswer(struck.promise);
    await until('a run is in mid-answer', () => this.model.isHolding, 20);
    void pause(Math.max(...faults.map(({ afterMs }) => afterMs))).then(struck.resolve);
    const strikes = faults.map((fault) => pause(fault.afterMs).then(() => this.faults.strike(fault, faults)));
    // No process may be left stopped when one fault fails.
    await Promise.allSettled(strikes);
    await Promise.all(strikes);
    await this.installation.untilServing();
  }

  /** Waits for Tenon to come to rest. If it does not, the checks say what is left. */
  private async settle(): Promise<void> {
    const finds = async (query: string): Promise<boolean> => (await this.installation.sql(query)).length > 0;
    const calm = new Date(this.calmAt).toISOString();
    await Promise.all([
      ...this.conversations,
      until(
        'the schedules have caught up',
        async () => !(await finds(`select from schedules where next_at <= '${calm}'`)),
      )
        .catch(() => {})
        .then(() =>
          Promise.all(
            this.scheduled.map(({ admin }) =>
              this.clients.insist(admin, 'POST', '/v1/schedules/often/pause', {}),
            ),
          ),
        ),
    ]);
    const unfinished = `select from runs where ended_at is null union all select from launches where ended_at is null
      union all select from budget_holds union all select from provider_slots
      union all select from audit_entries where seq is null`;
    await until('all is finished', async () => !(await finds(unfinished))).catch(() => {});
  }
}
