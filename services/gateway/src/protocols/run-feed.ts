import { Readable } from 'node:stream';
import type { Bus } from '@tenon/bus';
import {
  type AcceptedRun,
  type Approval,
  type Caller,
  emptyRequest,
  endsRun,
  getApproval,
  getSession,
  type Run,
  type RunRequest,
  type SessionEvent,
} from '@tenon/contracts';
import { whileUnavailable } from '@tenon/runtime';
import type { Follower } from '../runs/follower.ts';
import type { RunStreams } from '../runs/run-streams.ts';

/** A caller's way to its runs, for as long as it stays and its credential stands. */
export interface Visit {
  caller: Caller;
  signal: AbortSignal;
  streams: RunStreams;
  bus: Bus;
}

/** The run stands still until these are decided. Its events go on after `after`. */
export interface Pause {
  type: 'paused';
  run_id: string;
  approvals: Approval[];
  after: number;
}

export type RunNews = SessionEvent | Pause;

/** The approvals that hold a run up, its subagents' included. */
export async function approvalsOf({ caller, bus }: Visit, run: Run): Promise<Approval[]> {
  const waits = run.status === 'waiting' ? run.waiting_for.filter(({ type }) => type === 'approval') : [];
  const approvals = await Promise.all(
    waits.map(({ id }) => bus.call(getApproval, { ...emptyRequest, caller, params: { id } })),
  );
  return approvals.filter(({ status }) => status === 'pending');
}

/** One run's events. Nothing piles up for a reader that is behind, and it ends with its visit. */
export class RunFeed implements AsyncIterable<RunNews> {
  private readonly events: Readable;
  private readonly follower: Follower;
  private runId = '';
  private resumedAfter?: number;
  private mayWait = false;
  private wanted?: PromiseWithResolvers<void>;

  constructor(
    private readonly visit: Visit,
    sessionId: string,
  ) {
    const read = (): void => {
      this.wanted?.resolve();
      this.wanted = undefined;
    };
    this.events = new Readable({ objectMode: true, highWaterMark: 256, read, signal: visit.signal });
    this.follower = visit.streams.follower(visit.caller, sessionId, {
      send: (events) => this.add(events),
      fail: (error) => this.events.destroy(error as Error),
    });
    // The reader is told of an error when it next reads.
    this.events.on('error', () => {}).on('close', () => this.follower.stop());
  }

  accept(request: RunRequest): Promise<AcceptedRun> {
    return this.visit.streams.acceptAndFollow(request, this.follower, ({ id }) => (this.runId = id));
  }

  /** The run must not have ended by the event `after`. */
  async resume(runId: string, after: number): Promise<void> {
    this.runId = runId;
    this.resumedAfter = after;
    this.mayWait = true;
    await this.follower.startReplay(after);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<RunNews> {
    try {
      // Some approvals may have been left undecided, and then no event need come.
      if (this.resumedAfter !== undefined) yield* this.pause(this.resumedAfter);
      for await (const event of this.events as AsyncIterable<SessionEvent>) {
        if (event.run_id === this.runId) {
          yield event;
          if (endsRun(event)) return;
          this.mayWait ||= event.type === 'run.waiting' || event.type.startsWith('approval.');
        }
        if (event.seq) yield* this.pause(event.seq);
      }
    } catch (error) {
      this.visit.signal.throwIfAborted();
      throw error;
    }
  }

  /** A wait that is replayed may be long over, so a pause is told only after the session's newest event. */
  private async *pause(after: number): AsyncGenerator<Pause> {
    if (!this.mayWait) return;
    const { caller, streams, bus, signal } = this.visit;
    const { approvals, session } = await whileUnavailable({ forMs: 60_000, signal }, async () => {
      const run = await streams.read(caller, this.runId);
      return {
        approvals: await approvalsOf(this.visit, run),
        session: await bus.call(getSession, { ...emptyRequest, caller, params: { id: run.session_id } }),
      };
    });
    this.mayWait = approvals.length > 0;
    if (this.mayWait && session.last_seq <= after)
      yield { type: 'paused', run_id: this.runId, approvals, after };
  }

  private add(events: SessionEvent[]): Promise<void> | undefined {
    for (const event of events) if (!this.events.push(event)) this.wanted ??= Promise.withResolvers();
    return this.wanted?.promise;
  }
}
