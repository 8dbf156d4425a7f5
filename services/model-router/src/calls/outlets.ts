import type { ModelChunk, RelayChunk } from '@tenon/contracts';
import type { OutputChunk, Tokens } from '../protocols/protocol.ts';

/** Where a model's output goes as it arrives. */
export interface Outlet {
  send(chunk: OutputChunk, model: string, tokens: Tokens): void;
  /** Voids what was sent, so that another attempt can follow. False if that is no longer possible. */
  takeBack(): boolean;
}

export const quietOutlet: Outlet = { send: () => {}, takeBack: () => true };

/** For Tenon's own clients, which understand a reset. */
export function resettableOutlet(emit: (chunks: ModelChunk[]) => void): Outlet {
  const batch = new ChunkBatch(emit);
  return {
    send(chunk) {
      if (chunk.type === 'text' || chunk.type === 'reasoning') batch.add(chunk);
    },
    takeBack() {
      batch.add({ type: 'reset' });
      return true;
    },
  };
}

export function relayOutlet(emit: (chunks: RelayChunk[]) => void): Outlet {
  const batch = new ChunkBatch(emit);
  let started = false;
  return {
    send(chunk, model, tokens) {
      if (!started) batch.add({ type: 'start', model, tokens });
      started = true;
      batch.add(chunk);
    },
    takeBack: () => !started,
  };
}

/** Sends the chunks of one tick as one bus message. Providers often deliver many in one packet. */
class ChunkBatch<Chunk extends ModelChunk | RelayChunk> {
  private chunks: Chunk[] = [];

  constructor(private readonly send: (chunks: Chunk[]) => void) {}

  add(chunk: Chunk): void {
    const last: ModelChunk | RelayChunk | undefined = this.chunks.at(-1);
    if (!last) queueMicrotask(() => this.flush());
    if ((last?.type === 'text' || last?.type === 'reasoning') && last.type === chunk.type)
      last.text += (chunk as typeof last).text;
    else this.chunks.push(chunk);
  }

  private flush(): void {
    this.send(this.chunks);
    this.chunks = [];
  }
}
