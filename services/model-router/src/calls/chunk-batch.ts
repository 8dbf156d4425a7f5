import type { ModelChunk, RelayChunk } from '@tenon/contracts';

/** Less than one frame of a screen. */
const beatMs = 15;

/**
 * Gathers a call's chunks into bus messages. The first leave at once. Later ones wait for a beat that all
 * calls share, so that they cross each socket on their way in one write, which is most of what they cost.
 */
export class ChunkBatch<Chunk extends ModelChunk | RelayChunk> implements Disposable {
  private static readonly due = new Set<{ flush(): void }>();
  private readonly chunks: Chunk[] = [];
  private hasSent = false;

  constructor(private readonly send: (chunks: Chunk[]) => void) {}

  add(chunk: Chunk): void {
    const last: ModelChunk | RelayChunk | undefined = this.chunks.at(-1);
    if (!last) this.schedule();
    if ((last?.type === 'text' || last?.type === 'reasoning') && last.type === chunk.type)
      last.text += (chunk as typeof last).text;
    else this.chunks.push(chunk);
  }

  flush(): void {
    if (this.chunks.length > 0) this.send(this.chunks.splice(0));
    this.hasSent = true;
  }

  /** The last chunks must precede the call's result or error. */
  [Symbol.dispose](): void {
    this.flush();
  }

  private schedule(): void {
    if (!this.hasSent) return queueMicrotask(() => this.flush());
    if (ChunkBatch.due.size === 0) setTimeout(() => ChunkBatch.beat(), beatMs);
    ChunkBatch.due.add(this);
  }

  private static beat(): void {
    for (const batch of ChunkBatch.due) batch.flush();
    ChunkBatch.due.clear();
  }
}
