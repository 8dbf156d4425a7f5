import type { ModelChunk } from '@tenon/contracts';

/** Sends the chunks of one tick as one bus message. Providers often deliver many in one packet. */
export class ChunkBatch {
  private chunks: ModelChunk[] = [];

  constructor(private readonly send: (chunks: ModelChunk[]) => void) {}

  add(chunk: ModelChunk): void {
    const last = this.chunks.at(-1);
    if (!last) queueMicrotask(() => this.flush());
    if (last && last.type !== 'reset' && last.type === chunk.type) last.text += chunk.text;
    else this.chunks.push(chunk);
  }

  private flush(): void {
    this.send(this.chunks);
    this.chunks = [];
  }
}
