import { addUsage, hasCode, type NewEvent, TenonError, type Usage } from '@tenon/contracts';
import type { AuditNote, HistoryEvent, Outcome, RulesVersion, Start } from '../loop/run.ts';
import type { Feed } from '../runs/feed.ts';
import type { RunRow } from '../runs/run-row.ts';
import type { Advanced, Claim, LeasesStore } from './leases.store.ts';

/** A worker's hold on one run. Every write goes through here, and Postgres checks the lease's number on each. */
export class Lease {
  readonly run: RunRow;
  /** The number of the last event that this worker knows of. */
  lastSeq: number;
  agentRevision: number | null;
  rules: RulesVersion;
  /** False once the run has been let go, or a write has failed and so left the stored state in doubt. */
  held: boolean = true;
  private readonly abort = new AbortController();
  private readonly stored: HistoryEvent[];
  private readonly pending: HistoryEvent[] = [];
  private readonly notes: AuditNote[] = [];
  private usage: Usage;
  private writing: Promise<unknown> = Promise.resolve();

  constructor(
    claim: Claim,
    private readonly store: LeasesStore,
    private readonly feed: Feed,
  ) {
    this.run = claim.run;
    this.usage = claim.run.usage;
    this.agentRevision = claim.run.agent_revision;
    this.rules = { config_version: claim.config_version, permission_mode: claim.session.permission_mode };
    this.stored = [...claim.history, ...claim.events];
    this.lastSeq = claim.events.at(-1)?.seq ?? claim.session.last_seq;
    if (claim.run.cancel_requested) this.cancel();
  }

  get signal(): AbortSignal {
    return this.abort.signal;
  }

  get history(): HistoryEvent[] {
    return [...this.stored, ...this.pending];
  }

  get cancelled(): boolean {
    return hasCode(this.signal.reason, 'cancelled');
  }

  cancel(): void {
    this.abort.abort(new TenonError('cancelled', 'The run was cancelled.'));
  }

  /** Stops the work without cancelling it: running tools go on, and the next worker asks what became of them. */
  handOver(): void {
    this.abort.abort(new TenonError('unavailable', 'The run is moving to another worker.'));
  }

  lose(): void {
    this.held = false;
    this.handOver();
  }

  record(event: NewEvent): void {
    this.pending.push({ ...event, run_id: this.run.id });
  }

  audit(note: AuditNote): void {
    this.notes.push(note);
  }

  spend(usage: Usage): void {
    this.usage = addUsage(this.usage, usage);
  }

  /** Returns whether the run was let go. */
  async write(take_input: boolean, outcome: Outcome | null): Promise<boolean> {
    return (await this.enqueue(take_input, outcome, null))?.released ?? false;
  }

  async start(start: Start): Promise<boolean> {
    return (await this.enqueue(false, null, start))?.started ?? false;
  }

  /** Writes are queued, since tools that run together may each commit. */
  private enqueue(
    take_input: boolean,
    outcome: Outcome | null,
    start: Start | null,
  ): Promise<Advanced | undefined> {
    const written = this.writing.then(() => this.advance(take_input, outcome, start));
    this.writing = written.catch(() => this.lose());
    return written;
  }

  private async advance(
    take_input: boolean,
    outcome: Outcome | null,
    start: Start | null,
  ): Promise<Advanced | undefined> {
    const events = [...this.pending];
    const audit = this.notes.length > 0 ? this.notes.splice(0) : null;
    // A first claim has just taken the input itself. A run that resumes may have been steered while it waited.
    const looksForInput = take_input && this.run.lease > 1;
    if (this.held && events.length === 0 && !outcome && !audit && !start && !looksForInput) return undefined;
    const progress = {
      events,
      usage: this.usage,
      revision: this.agentRevision,
      take_input,
      outcome,
      audit,
      start,
    };
    const advanced = this.held ? await this.store.advance(this.run, progress) : null;
    if (!advanced) throw new TenonError('unavailable', 'This worker no longer holds the run.');

    this.pending.splice(0, events.length);
    this.stored.push(...advanced.events);
    this.lastSeq = advanced.events.at(-1)?.seq ?? this.lastSeq;
    this.held = !advanced.released;
    this.rules = advanced.rules ?? this.rules;
    this.feed.stored(this.run.tenant_id, advanced.events);
    if (advanced.others_queued) this.feed.wakeWorkers();
    if (advanced.cancel_requested) this.cancel();
    return advanced;
  }
}
