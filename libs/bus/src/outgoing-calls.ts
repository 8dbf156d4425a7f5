import {
  cleanJson,
  type ChunkOf,
  Failure,
  hasCode,
  type InputOf,
  messageOf,
  type OutputOf,
  type Plane,
  type Procedure,
  TenonError,
} from '@tenon/contracts';
import { currentTrace, randomToken } from '@tenon/runtime';
import type { Msg } from 'nats';
import type { z } from 'zod';
import { type Frame, FrameReader } from './frames.ts';
import { liveness, subjects } from './subjects.ts';
import type { Wire } from './wire.ts';

export interface CallOptions<Chunk = never> {
  /** Required for a service of the tenant plane. */
  plane?: Plane;
  /** One replica's stable id. */
  address?: string;
  /** Its reason is thrown here and handed to the handler. */
  signal?: AbortSignal;
  /** After a `cancelled` abort, how long the handler has to answer with what it got done. */
  graceMs?: number;
  /** 30 s unless given. */
  timeoutMs?: number;
  onChunk?: (chunk: Chunk) => void;
}

interface PendingCall {
  procedure: Procedure;
  options: CallOptions<unknown>;
  followUp: string;
  reader: FrameReader;
  frames: number;
  silentBeats: number;
  deadline: number;
  resolve(output: unknown): void;
  reject(error: unknown): void;
}

/** The calling half of the bus. A call fails with `unavailable` when its server vanishes or a frame is lost. */
export class OutgoingCalls {
  private readonly self = randomToken().slice(0, 16);
  /** By reply subject. That names the plane, so one tenant cannot answer a call made to another. */
  private readonly pending = new Map<string, PendingCall>();
  private readonly heartbeat = setInterval(() => this.beat(), liveness.everyMs).unref();
  private sequence = 0;

  constructor(private readonly wire: Wire) {
    for (const plane of [undefined, 'pool', 't.*'] as const) {
      wire.listen(subjects.reply(this.self, '*', plane), (message) => this.receive(message));
    }
  }

  call<P extends Procedure>(
    procedure: P,
    input: InputOf<P>,
    options: CallOptions<ChunkOf<P>>,
  ): Promise<OutputOf<P>> {
    const { service, name } = procedure;
    const { plane, address, signal, graceMs, timeoutMs = 30_000 } = options;
    signal?.throwIfAborted();
    if (plane === 'none') {
      throw new TenonError(
        'forbidden',
        'This tenant has nowhere to run tools. The operator can give it a namespace, or list it for the shared pool.',
      );
    }
    if (!this.wire.connected) throw new TenonError('unavailable', 'NATS is not reachable.');

    const reply = subjects.reply(this.self, String(++this.sequence), plane);
    const followUp = subjects.followUp(service, plane);
    const head = { kind: 'call', id: reply, name, trace: currentTrace() } as const;
    this.wire.send(subjects.call(service, plane, address), head, input, { reply, rest: followUp });

    const { promise, resolve, reject } = Promise.withResolvers<OutputOf<P>>();
    const call: PendingCall = {
      procedure,
      options: options as CallOptions<unknown>,
      followUp,
      reader: new FrameReader(1),
      frames: 0,
      silentBeats: 0,
      deadline: Date.now() + timeoutMs,
      resolve,
      reject,
    };
    const abort = (): void => {
      if (!graceMs || !hasCode(signal?.reason, 'cancelled')) return this.giveUp(reply, call, signal?.reason);
      this.wire.send(followUp, { kind: 'cancel', id: reply }, signal.reason);
      call.deadline = Date.now() + graceMs;
    };
    this.pending.set(reply, call);
    signal?.addEventListener('abort', abort);
    return promise.finally(() => {
      this.pending.delete(reply);
      signal?.removeEventListener('abort', abort);
    });
  }

  close(): void {
    clearInterval(this.heartbeat);
    for (const [id, call] of this.pending)
      this.giveUp(id, call, unavailable(call, 'was left: the caller is stopping'));
  }

  private receive(message: Msg): void {
    const call = this.pending.get(message.subject);
    if (!call) return;
    if (message.headers?.code === 503)
      return call.reject(unavailable(call, 'is not running', { undelivered: true }));
    call.silentBeats = 0;
    try {
      const frame = call.reader.read(message);
      if (frame) this.accept(call, frame);
    } catch (error) {
      const fault = new TenonError(
        'internal',
        `${call.procedure.service} answered badly: ${messageOf(error)}`,
      );
      this.giveUp(message.subject, call, fault);
    }
  }

  private accept(call: PendingCall, { head, body, subject }: Frame): void {
    if (head.n !== call.frames++)
      return this.giveUp(subject, call, unavailable(call, 'lost part of its answer'));
    const { schemas } = call.procedure;
    const checked = (schema?: z.ZodType): unknown =>
      call.options.plane ? schema?.parse(cleanJson(body)) : body;
    if (head.kind === 'chunk') call.options.onChunk?.(checked(schemas?.chunk));
    if (head.kind === 'result') call.resolve(checked(schemas?.output));
    if (head.kind === 'error') call.reject(TenonError.from(checked(Failure) as Failure));
  }

  private giveUp(id: string, call: PendingCall, reason: unknown): void {
    const told = reason instanceof TenonError ? reason : unavailable(call, 'was left by its caller');
    this.wire.send(call.followUp, { kind: 'cancel', id }, told);
    this.pending.delete(id);
    call.reject(reason);
  }

  /** Silence is counted in beats, not in time, so that a pause of this process is not blamed on the server. */
  private beat(): void {
    for (const [id, call] of this.pending) {
      if (++call.silentBeats > liveness.silentBeats)
        this.giveUp(id, call, unavailable(call, 'stopped answering'));
      else if (Date.now() > call.deadline) this.giveUp(id, call, unavailable(call, 'did not answer in time'));
    }
    for (const [followUp, calls] of Map.groupBy(this.pending, ([, call]) => call.followUp)) {
      this.wire.send(
        followUp,
        { kind: 'alive', id: this.self },
        calls.map(([id]) => id),
      );
    }
  }
}

function unavailable(call: PendingCall, what: string, details?: Failure['details']): TenonError {
  return new TenonError('unavailable', `The ${call.procedure.service} service ${what}.`, details);
}
