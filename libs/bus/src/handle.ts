import { Ctx, MessagePattern, Payload } from '@nestjs/microservices';
import type { ChunkOf, InputOf, OutputOf, Procedure } from '@tenon/contracts';

export interface CallContext<Chunk = never> {
  /** Its reason is a `cancelled` error if the caller cancelled, and `unavailable` if either end is going away. */
  readonly signal: AbortSignal;
  emit(this: void, chunk: Chunk): void;
}

type Handler<P extends Procedure> = (
  input: InputOf<P>,
  context: CallContext<ChunkOf<P>>,
) => Promise<OutputOf<P>> | OutputOf<P>;

/** Makes a controller's method answer a procedure or a route. The compiler checks it against the contract. */
export function Handle<P extends Procedure>(
  procedure: P,
): <Method extends Handler<P>>(target: object, key: string, method: TypedPropertyDescriptor<Method>) => void {
  return (target, key, method) => {
    Payload()(target, key, 0);
    Ctx()(target, key, 1);
    MessagePattern(procedure.name)(target, key, method);
  };
}
