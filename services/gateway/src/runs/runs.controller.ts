import { Controller } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  acceptRun,
  type Caller,
  cancelRun,
  compactSession,
  createRun,
  createToolRun,
  endsRun,
  getRun,
  hasCode,
  type InputOf,
  listEvents,
  type OutputOf,
  type Run,
  type RunRequest,
  Seq,
  type SessionEvent,
  validate,
} from '@tenon/contracts';
import { toFailure } from '@tenon/runtime';
import { Authenticator } from '../access/authenticator.ts';
import { visibleEvents } from '../access/tokens/token-view.ts';
import { EventStream, onClosed, type ServerSentEvent } from '../http/event-stream.ts';
import { type Exchange, Respond } from '../http/respond.ts';
import type { Follower } from './follower.ts';
import { RunStreams } from './run-streams.ts';

/** A cancelled run's worker stops its tools first. The answer waits this long for that. */
const cancelWaitSeconds = 10;

/** Runs over HTTP: accepted at once, waited for, or streamed as SSE. */
@Controller()
export class RunsController {
  constructor(
    private readonly streams: RunStreams,
    private readonly authenticator: Authenticator,
    private readonly bus: Bus,
  ) {}

  @Respond(createRun)
  create(input: InputOf<typeof createRun>, exchange: Exchange): Promise<Run | undefined> {
    return this.start(input, exchange);
  }

  @Respond(createToolRun)
  callTool(input: InputOf<typeof createToolRun>, exchange: Exchange): Promise<Run | undefined> {
    return this.start(input, exchange);
  }

  @Respond(compactSession)
  compact(input: InputOf<typeof compactSession>, exchange: Exchange): Promise<Run | undefined> {
    return this.start(input, exchange);
  }

  @Respond(getRun)
  async get({ caller, params, query }: InputOf<typeof getRun>, exchange: Exchange): Promise<Run> {
    const run = await this.streams.read(caller, params.id);
    return query.wait > 0 ? this.wait(caller, run, exchange, query.wait) : run;
  }

  @Respond(cancelRun)
  async cancel(input: InputOf<typeof cancelRun>, exchange: Exchange): Promise<Run> {
    return this.wait(input.caller, await this.bus.call(cancelRun, input), exchange, cancelWaitSeconds);
  }

  @Respond(listEvents)
  async events(
    input: InputOf<typeof listEvents>,
    exchange: Exchange,
  ): Promise<OutputOf<typeof listEvents> | undefined> {
    const { accept, 'last-event-id': lastEventId } = exchange.request.headers;
    if (!accept?.includes('text/event-stream')) {
      const page = await this.bus.call(listEvents, input);
      return { ...page, data: visibleEvents(input.caller, page.data) };
    }
    const after = lastEventId ? validate(Seq, lastEventId, 'Last-Event-ID') : input.query.after;
    await this.stream(input.caller, input.params.id, exchange, undefined).follower.startReplay(after);
    return undefined;
  }

  private async start(
    input: InputOf<typeof createRun | typeof createToolRun | typeof compactSession>,
    exchange: Exchange,
  ): Promise<Run | undefined> {
    const { caller, params, idempotencyKey } = input;
    const { wait, stream, ...work } = input.body;
    const request: RunRequest = { caller, session_id: params.id, work, idempotencyKey };
    if (stream) {
      const only = { run: '' };
      const { follower, events } = this.stream(caller, params.id, exchange, only);
      await this.streams.acceptAndFollow(request, follower, ({ id }) => {
        only.run = id;
        void exchange.reply.header('x-tenon-run', id);
      });
      if (!exchange.reply.sent) void events.write([]);
      return undefined;
    }
    const { run } = await this.bus.call(acceptRun, request);
    if (!wait) return run;
    void exchange.reply.status(200);
    return this.wait(caller, run, exchange);
  }

  private async wait(
    caller: Caller,
    run: Run,
    { reply, credential }: Exchange,
    seconds?: number,
  ): Promise<Run> {
    const over = new AbortController();
    const timer = seconds && setTimeout(() => over.abort(null), seconds * 1000);
    const unwatch = this.authenticator.watch(credential, caller, (error) => over.abort(error));
    onClosed(reply, () => over.abort(null));
    try {
      const settled = await this.streams.settled(caller, run, over.signal);
      // The run is accepted, so a gateway that is stopping says how it stands rather than invite a repeat.
      if (over.signal.reason && !hasCode(over.signal.reason, 'unavailable')) throw over.signal.reason;
      return settled;
    } finally {
      clearTimeout(timer);
      unwatch();
    }
  }

  /** Streams a session's events or, given `only`, those of one run until it ends. */
  private stream(
    caller: Caller,
    sessionId: string,
    { reply, credential }: Exchange,
    only: { run: string } | undefined,
  ): { follower: Follower; events: EventStream } {
    const events = new EventStream(reply);
    const fail = (error: unknown): void => {
      void events.write([
        { event: 'error', data: JSON.stringify({ type: 'error', error: toFailure(error) }) },
      ]);
      events.end();
    };
    const follower = this.streams.follower(caller, sessionId, {
      fail,
      send(all) {
        const wanted = only ? all.filter(({ run_id }) => run_id === only.run) : all;
        const behind = events.write(wanted.map(toServerSent));
        if (only && wanted.some(endsRun)) events.end();
        return behind;
      },
    });
    const unwatch = this.authenticator.watch(credential, caller, fail);
    onClosed(reply, () => {
      follower.stop();
      unwatch();
    });
    return { follower, events };
  }
}

function toServerSent(event: SessionEvent): ServerSentEvent {
  return { id: event.seq, event: event.type, data: JSON.stringify(event) };
}
