import { cleanText, type ModelChunk, type NewLiveEvent } from '@tenon/contracts';

/** The answer that is being streamed. Deltas are not stored, so a late client gets the text so far from here. */
export class LiveAnswer {
  text: string = '';
  reasoning: string = '';

  constructor(readonly messageId: string) {}

  add(chunk: Exclude<ModelChunk, { type: 'reset' }>): NewLiveEvent {
    const offset = this[chunk.type].length;
    this[chunk.type] += chunk.text;
    return this.delta(chunk.type, offset, chunk.text);
  }

  reset(): NewLiveEvent {
    this.text = '';
    this.reasoning = '';
    return { type: 'message.reset', data: { message_id: this.messageId } };
  }

  soFar(): NewLiveEvent[] {
    return (['reasoning', 'text'] as const)
      .filter((kind) => this[kind])
      .map((kind) => this.delta(kind, 0, this[kind]));
  }

  /** A surrogate pair may be split between two deltas, so only NUL is replaced here. */
  private delta(kind: 'text' | 'reasoning', offset: number, text: string): NewLiveEvent {
    const data = { message_id: this.messageId, offset, text: text.replaceAll('\0', cleanText('\0')) };
    return { type: kind === 'text' ? 'message.delta' : 'reasoning.delta', data };
  }
}
