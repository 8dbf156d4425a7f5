import { endsRun, type LiveBatch, type LiveEvent, type StoredEvent } from '@tenon/contracts';

interface Streaming {
  run_id: string | null;
  message_id: string;
  attempt: number;
  'message.delta': number;
  'reasoning.delta': number;
}

/**
 * Makes deltas safe to append blindly. The bus can lose them, a resend overlaps them, and a worker
 * that lost its lease can send late ones.
 */
export class DeltaOrder {
  private current?: Streaming;
  private lastAnswerSeq = 0;
  private lastEndedRun?: string | null;

  /** A client that resumes may still show deltas from its earlier connection. */
  constructor(private resumed: boolean) {}

  noteStored(event: StoredEvent): void {
    if (event.type === 'message.assistant') this.lastAnswerSeq = event.seq;
    if (endsRun(event)) this.lastEndedRun = event.run_id;
    if (event.type === 'message.assistant' || (endsRun(event) && event.run_id === this.current?.run_id))
      this.current = undefined;
  }

  /** `gap` asks for the text so far: what came cannot be shown until the missing part has. */
  accept({ live, after, attempt }: LiveBatch): { events: LiveEvent[]; gap: boolean } {
    const events: LiveEvent[] = [];
    for (const event of live) {
      if (after < this.lastAnswerSeq || event.run_id === this.lastEndedRun) continue;
      if (event.type === 'tool.output') {
        events.push(event);
        continue;
      }
      const { message_id } = event.data;
      const same = this.current?.message_id === message_id ? this.current : undefined;
      if (same && attempt < same.attempt) continue;
      if (!same || attempt > same.attempt) {
        const shown = same ? same['message.delta'] + same['reasoning.delta'] > 0 : this.resumed;
        if (shown) events.push({ ...event, type: 'message.reset', data: { message_id } });
        this.current = {
          run_id: event.run_id,
          message_id,
          attempt,
          'message.delta': 0,
          'reasoning.delta': 0,
        };
        this.resumed = false;
      }
      if (event.type === 'message.reset' || !this.current) continue;

      const offset = this.current[event.type];
      if (event.data.offset > offset) return { events, gap: true };
      const text = event.data.text.slice(offset - event.data.offset);
      this.current[event.type] += text.length;
      if (text) events.push({ ...event, data: { message_id, offset, text } });
    }
    return { events, gap: false };
  }
}
