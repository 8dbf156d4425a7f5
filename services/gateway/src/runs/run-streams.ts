import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  type AcceptedRun,
  acceptRun,
  type Caller,
  emptyRequest,
  endsRun,
  getRun,
  hasEnded,
  type Run,
  type RunRequest,
  sessionFeed,
} from '@tenon/contracts';
import { pause, whileUnavailable } from '@tenon/runtime';
import { visibleEvents } from '../access/tokens/token-view.ts';
import { Follower, type Sink } from './follower.ts';

/** Ways to see a run through, for every wire format that the gateway speaks. */
@Injectable()
export class RunStreams {
  constructor(private readonly bus: Bus) {}

  follower(caller: Caller, sessionId: string, sink: Sink): Follower {
    return new Follower(this.bus, caller, sessionId, {
      fail: (error) => sink.fail(error),
      send: (events) => sink.send(visibleEvents(caller, events)),
    });
  }

  /** Accepts a run and starts the follower at its first event. `onAccepted` runs before any event is sent. */
  async acceptAndFollow(
    request: RunRequest,
    follower: Follower,
    onAccepted: (run: Run) => void,
  ): Promise<AcceptedRun> {
    const accepted = await this.bus.call(acceptRun, request);
    onAccepted(accepted.run);
    if (accepted.created) follower.startLive(accepted.after);
    else await follower.startReplay(accepted.after);
    return accepted;
  }

  read(caller: Caller, id: string): Promise<Run> {
    return this.bus.call(getRun, { ...emptyRequest, caller, params: { id }, query: { wait: 0 } });
  }

  /** The run once it has ended or needs its caller, or as it is when the signal aborts. Rides out restarts. */
  async settled(caller: Caller, run: Run, signal: AbortSignal): Promise<Run> {
    let news = new AbortController();
    const unsubscribe = this.bus.subscribe(sessionFeed(caller.tenant, run.session_id), (message) => {
      if (!('stored' in message)) return;
      if (
        message.stored.some(
          (event) => event.run_id === run.id && (endsRun(event) || event.type === 'run.waiting'),
        )
      )
        news.abort(null);
    });
    const stopWaiting = (): void => news.abort(null);
    signal.addEventListener('abort', stopWaiting);
    try {
      while (!needsNoWait(run)) {
        news = new AbortController();
        run = await whileUnavailable({ forMs: 60_000, signal }, () => this.read(caller, run.id));
        if (needsNoWait(run) || signal.aborted) break;
        await pause(2000, news.signal).catch(() => {});
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      signal.removeEventListener('abort', stopWaiting);
      unsubscribe();
    }
    return run;
  }
}

/** A run that waits only for other runs goes on by itself. */
function needsNoWait(run: Run): boolean {
  return hasEnded(run) || (run.status === 'waiting' && run.waiting_for.some(({ type }) => type !== 'run'));
}
