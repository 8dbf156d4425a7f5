import type { Bus } from '@tenon/bus';
import {
  type Caller,
  emptyRequest,
  endsRun,
  type FeedMessage,
  hasCode,
  listEvents,
  type SessionEvent,
  sessionFeed,
  type StoredEvent,
  workerSignals,
} from '@tenon/contracts';
import { pause } from '@tenon/runtime';
import { DeltaOrder } from './delta-order.ts';

/** How long a silence may last before Postgres is asked, in case the bus lost the last event. */
const silence = { duringRunMs: 2000, idleMs: 15_000 };

export interface Sink {
  /** Returns a promise while the client is behind. Until it settles, nothing is kept for that client. */
  send(events: SessionEvent[]): Promise<void> | undefined;
  fail(error: unknown): void;
}

/** Delivers one session's events to one client: each stored event once and in order, with live ones between. */
export class Follower {
  /** `waiting` keeps what arrives until `start`. `catching-up` drops it, and reads Postgres instead. */
  private state: 'waiting' | 'live' | 'catching-up' | 'stopped' = 'waiting';
  private early: FeedMessage[] = [];
  private missedSome = false;
  private lastSeq = 0;
  /** Undefined until an event has shown it. */
  private runIsActive?: boolean;
  private quietSince = Date.now();
  private askedForTextAt = 0;
  private deltas = new DeltaOrder(false);
  private readonly cleanUps: (() => void)[];

  /** Subscribes at once, so that a run accepted after this loses none of its events. */
  constructor(
    private readonly bus: Bus,
    private readonly caller: Caller,
    private readonly sessionId: string,
    private readonly sink: Sink,
  ) {
    const timer = setInterval(() => void this.checkSilence(), silence.duringRunMs / 2);
    // Nothing is delivered before `start`, which follows a check that the caller may see this session.
    const subject = sessionFeed(caller.tenant, sessionId.replaceAll(/\W/g, '_'));
    this.cleanUps = [
      bus.subscribe(subject, (message) => this.receive(message)),
      bus.onReconnect(() => this.state === 'live' && void this.catchUp()),
      () => clearInterval(timer),
    ];
  }

  /** For a run that has just been created: all its events are yet to come, or are held in `early`. */
  startLive(after: number): void {
    if (this.state !== 'waiting') return;
    this.lastSeq = after;
    this.state = 'live';
    this.runIsActive = true;
    for (const message of this.early.splice(0)) this.receive(message);
  }

  /** Throws if the caller has no such session. */
  async startReplay(after: number): Promise<void> {
    const page = await this.read(after);
    if (this.state !== 'waiting') return;
    this.lastSeq = after;
    this.deltas = new DeltaOrder(after > 0);
    this.missedSome = page.next_cursor !== null || this.early.splice(0).length > 0;
    void this.catchUp(this.deliver(page.data) ?? Promise.resolve(), { reread: this.missedSome });
  }

  stop(): void {
    this.state = 'stopped';
    for (const cleanUp of this.cleanUps.splice(0)) cleanUp();
  }

  private receive(message: FeedMessage): void {
    if (this.state === 'waiting') this.early.push(message);
    if (this.state === 'catching-up' && 'stored' in message) this.missedSome = true;
    if (this.state !== 'live') return;

    this.quietSince = Date.now();
    const follows = 'stored' in message ? (message.stored[0]?.seq ?? 1) - 1 : message.after;
    if (follows > this.lastSeq) return void this.catchUp();
    let behind: Promise<void> | undefined;
    if ('stored' in message) {
      behind = this.deliver(message.stored);
    } else {
      this.runIsActive ??= true;
      const { events, gap } = this.deltas.accept(message);
      if (events.length > 0) behind = this.sink.send(events);
      if (gap && Date.now() - this.askedForTextAt > 250) this.askForText();
    }
    if (behind) void this.catchUp(behind, { reread: false });
  }

  private deliver(events: StoredEvent[]): Promise<void> | undefined {
    const fresh = events.filter(({ seq }) => seq > this.lastSeq);
    for (const event of fresh) {
      this.deltas.noteStored(event);
      this.lastSeq = event.seq;
      this.runIsActive = !endsRun(event) && event.type !== 'run.waiting';
    }
    return this.state === 'stopped' ? undefined : this.sink.send(fresh);
  }

  private async catchUp(clientIsBehind?: Promise<void>, { reread = true } = {}): Promise<void> {
    if (this.isStopped()) return;
    this.state = 'catching-up';
    this.missedSome = reread;
    await clientIsBehind;
    while (this.missedSome && !this.isStopped()) {
      try {
        this.missedSome = false;
        const page = await this.read(this.lastSeq);
        this.missedSome ||= page.next_cursor !== null;
        if (page.data.length > 0) await this.deliver(page.data);
      } catch (error) {
        if (!hasCode(error, 'unavailable')) return this.sink.fail(error);
        this.missedSome = true;
        await pause(500);
      }
    }
    if (this.isStopped()) return;
    this.state = 'live';
    this.quietSince = Date.now();
    if (this.runIsActive !== false) this.askForText();
  }

  /** Stays live while it asks, since a silence is mostly a model that is about to speak. */
  private async checkSilence(): Promise<void> {
    const limit = this.runIsActive ? silence.duringRunMs : silence.idleMs;
    if (this.state !== 'live' || Date.now() - this.quietSince < limit) return;
    this.quietSince = Infinity;
    const hasMissed = await this.read(this.lastSeq, 1).then(
      ({ data: [next] }) => next !== undefined && next.seq > this.lastSeq,
      () => true,
    );
    this.quietSince = Date.now();
    if (this.state !== 'live') return;
    if (hasMissed) await this.catchUp();
    else if (this.runIsActive !== false) this.askForText();
  }

  private askForText(): void {
    this.askedForTextAt = Date.now();
    this.bus.publish(workerSignals, {
      type: 'resend',
      tenant: this.caller.tenant,
      session_id: this.sessionId,
    });
  }

  private read(
    after: number,
    limit: number = 500,
  ): Promise<{ data: StoredEvent[]; next_cursor: string | null }> {
    const request = {
      ...emptyRequest,
      caller: this.caller,
      params: { id: this.sessionId },
      query: { after, limit },
    };
    return this.bus.call(listEvents, request);
  }

  private isStopped(): boolean {
    return this.state === 'stopped';
  }
}
