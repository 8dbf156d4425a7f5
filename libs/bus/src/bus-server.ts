import { type CustomTransportStrategy, Server } from '@nestjs/microservices';
import { SpanKind } from '@opentelemetry/api';
import { type Failure, type Plane, type ServiceName, TenonError } from '@tenon/contracts';
import { inSpan, pause, toFailure } from '@tenon/runtime';
import type { Msg } from 'nats';
import { isObservable, lastValueFrom } from 'rxjs';
import { type Frame, FrameReader, type Head } from './frames.ts';
import type { CallContext } from './handle.ts';
import { liveness, subjects } from './subjects.ts';
import type { Wire } from './wire.ts';

export interface ServerIdentity {
  service: ServiceName;
  plane?: Plane;
  /** A stable id at which this replica alone is reached. */
  address?: string;
}

interface ActiveCall {
  abort: AbortController;
  send(kind: Head['kind'], body?: unknown): void;
  sentSinceBeat: boolean;
  silentBeats: number;
}

/** The answering half of the bus: a Nest transport with chunks, cancellation and signs of life. */
export class BusServer extends Server implements CustomTransportStrategy {
  private readonly active = new Map<string, ActiveCall>();
  private readonly reader = new FrameReader();
  private stopTakingCalls: (() => void)[] = [];
  private heartbeat?: NodeJS.Timeout;
  private awakeAt = performance.now();
  /** Set after a pause of this process, until all that NATS had sent meanwhile has been read. */
  private backlog?: Promise<void>;

  constructor(
    private readonly wire: Wire,
    private readonly identity: ServerIdentity,
    private readonly drainSeconds: number = 0,
  ) {
    super();
    this.addHandler('ping', async () => null);
  }

  async listen(ready: () => void): Promise<void> {
    const { service, plane, address } = this.identity;
    const receive = (message: Msg): void => this.receive(message);
    this.wire.listen(subjects.followUp(service, plane), receive);
    this.stopTakingCalls = [...new Set([undefined, address])].map((at) =>
      this.wire.listen(subjects.call(service, plane, at), receive, service),
    );
    this.heartbeat = setInterval(() => this.beat(), liveness.everyMs).unref();
    await this.wire.flush();
    ready();
  }

  /** Takes no more calls, lets those under way finish for a while, and tells the callers of the rest to try elsewhere. */
  async close(): Promise<void> {
    for (const stop of this.stopTakingCalls) stop();
    // A call that NATS routed here before it heard of that is still answered.
    await this.wire.flushBriefly();
    await this.drained(Math.max(this.drainSeconds, 1));
    const stopping = new TenonError('unavailable', `The ${this.identity.service} service is stopping.`);
    for (const call of this.active.values()) call.abort.abort(stopping);
    await this.drained(1);
    clearInterval(this.heartbeat);
  }

  on(): never {
    throw new Error('The bus transport has no events.');
  }

  unwrap<T>(): T {
    return this.wire as T;
  }

  private async drained(seconds: number): Promise<void> {
    const deadline = Date.now() + seconds * 1000;
    while (this.active.size > 0 && Date.now() < deadline) await pause(20);
  }

  private receive(message: Msg): void {
    const frame = this.reader.read(message);
    if (frame?.head.kind === 'call') void this.answer(frame);
    if (frame?.head.kind === 'cancel')
      this.active.get(frame.head.id)?.abort.abort(TenonError.from(frame.body as Failure));
    if (frame?.head.kind !== 'alive') return;
    for (const id of frame.body as string[]) {
      const call = this.active.get(id);
      if (call) call.silentBeats = 0;
    }
  }

  /** A call's id is also the subject of its answers. Only the control plane can send a call. */
  private async answer({ head: { id, name = '', trace }, body }: Frame): Promise<void> {
    let frames = 0;
    const call: ActiveCall = {
      abort: new AbortController(),
      sentSinceBeat: false,
      silentBeats: 0,
      send: (kind, data) => {
        this.wire.send(id, { kind, id: '', n: frames }, data);
        frames++;
        call.sentSinceBeat = true;
      },
    };
    const context: CallContext<unknown> = {
      // Lazy, since a signal is costly to make and most handlers need none.
      get signal() {
        return call.abort.signal;
      },
      emit: (chunk) => call.send('chunk', chunk),
    };
    const { service } = this.identity;
    const span = { kind: SpanKind.SERVER, parent: trace ?? null, attributes: { 'tenon.service': service } };
    this.active.set(id, call);
    this.noticePause();
    try {
      if (this.backlog) await this.backlog.then(() => call.abort.signal.throwIfAborted());
      call.send('result', await inSpan(`${service}/${name}`, span, () => this.invoke(name, body, context)));
    } catch (error) {
      call.send('error', toFailure(error));
    } finally {
      this.active.delete(id);
    }
  }

  private async invoke(name: string, input: unknown, context: CallContext<unknown>): Promise<unknown> {
    const handler = this.messageHandlers.get(name);
    // During an upgrade, an older replica may be asked for what only newer ones have.
    if (!handler)
      throw new TenonError('unavailable', `This ${this.identity.service} replica has no "${name}".`);
    const result: unknown = await handler(input, context);
    return isObservable(result) ? lastValueFrom(result) : result;
  }

  /**
   * The caller of a call that lay unread may have given up, and had it and later changes done by another replica.
   * Its cancel is further down the backlog, or lost if NATS has dropped this connection.
   */
  private noticePause(): void {
    const asleepMs = performance.now() - this.awakeAt;
    this.awakeAt += asleepMs;
    if (asleepMs < liveness.everyMs * liveness.silentBeats) return;
    this.backlog = this.wire
      .flush()
      .catch(() => {
        const paused = new TenonError('unavailable', `The ${this.identity.service} service was paused.`);
        for (const call of this.active.values()) call.abort.abort(paused);
      })
      .finally(() => (this.backlog = undefined));
  }

  private beat(): void {
    this.noticePause();
    for (const call of this.active.values()) {
      if (!call.sentSinceBeat) call.send('alive');
      call.sentSinceBeat = false;
      if (++call.silentBeats > liveness.silentBeats)
        call.abort.abort(new TenonError('unavailable', 'The caller vanished.'));
    }
  }
}
