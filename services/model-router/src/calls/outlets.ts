import type { ModelChunk, RelayChunk } from '@tenon/contracts';
import type { OutputChunk, Tokens } from '../protocols/protocol.ts';
import type { ChunkBatch } from './chunk-batch.ts';

/** Where a model's output goes as it arrives. */
export interface Outlet {
  send(chunk: OutputChunk, model: string, tokens: Tokens): void;
  /** Voids what was sent, so that another attempt can follow. False if that is no longer possible. */
  takeBack(): boolean;
}

export const quietOutlet: Outlet = { send: () => {}, takeBack: () => true };

/** For Tenon's own clients, which understand a reset. */
export function resettableOutlet(batch: ChunkBatch<ModelChunk>): Outlet {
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

export function relayOutlet(batch: ChunkBatch<RelayChunk>): Outlet {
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
