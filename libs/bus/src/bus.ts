import { SpanKind } from '@opentelemetry/api';
import type { ChunkOf, InputOf, OutputOf, Procedure, Topic } from '@tenon/contracts';
import { inSpan, randomToken } from '@tenon/runtime';
import { FrameReader } from './frames.ts';
import { type CallOptions, OutgoingCalls } from './outgoing-calls.ts';
import { subjects } from './subjects.ts';
import type { Wire } from './wire.ts';

/** How a control-plane service calls the others, and broadcasts. The tenant plane only answers. */
export class Bus {
  private readonly self = randomToken().slice(0, 16);
  private readonly calls: OutgoingCalls;

  constructor(private readonly wire: Wire) {
    this.calls = new OutgoingCalls(wire);
  }

  get closed(): boolean {
    return this.wire.closed;
  }

  call<P extends Procedure>(
    procedure: P,
    input: InputOf<P>,
    options: CallOptions<ChunkOf<P>> = {},
  ): Promise<OutputOf<P>> {
    return inSpan(`${procedure.service}/${procedure.name}`, { kind: SpanKind.CLIENT }, () =>
      this.calls.call(procedure, input, options),
    );
  }

  publish<Message>(topic: Topic<Message>, message: Message): void {
    this.wire.send(subjects.topic(topic.subject), { kind: 'message', id: this.self }, message);
  }

  /** Returns what unsubscribes. */
  subscribe<Message>(topic: Topic<Message>, receive: (message: Message) => void): () => void {
    const reader = new FrameReader();
    return this.wire.listen(subjects.topic(topic.subject), (message) => {
      const frame = reader.read(message);
      if (frame) receive(frame.body as Message);
    });
  }

  /** Broadcasts made during an outage are lost, so a subscriber catches up here. Returns what unsubscribes. */
  onReconnect(listener: () => void): () => void {
    this.wire.changes.addEventListener('reconnect', listener);
    return () => this.wire.changes.removeEventListener('reconnect', listener);
  }

  close(): void {
    this.calls.close();
  }
}
