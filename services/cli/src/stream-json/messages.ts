import {
  anthropicUsage,
  type EventData,
  noUsage,
  type SessionEvent,
  type StopReason,
} from '@tenon/contracts';
import type { Send } from './frames.ts';

type Block =
  | { type: 'text'; text: string }
  | { type: 'thinking'; thinking: string; signature: string }
  | { type: 'tool_use'; id: string; name: string; input: object };

const stopReasons: Record<StopReason, string | null> = {
  end: 'end_turn',
  tool_calls: 'tool_use',
  length: 'max_tokens',
  refusal: 'refusal',
  pause: 'pause_turn',
  cancelled: null,
};

/** A run's messages as Anthropic's: whole, and with `partial` also as the events of a stream. */
export class Messages {
  count: number = 0;
  stopReason: string | null = null;
  /** Of the message that is being streamed. */
  private streamed?: { index: number; open?: Block['type']; text: string };

  constructor(
    private readonly send: Send,
    private readonly model: string,
    private readonly partial: boolean,
  ) {}

  follow({ type, data }: SessionEvent): void {
    if (type === 'message.assistant' && !data.aside) this.whole(data);
    if (type === 'tool.completed') {
      const { call_id: tool_use_id, output: content, status } = data;
      const result = { type: 'tool_result', tool_use_id, content, is_error: status !== 'ok' };
      this.send({ type: 'user', message: { role: 'user', content: [result] }, parent_tool_use_id: null });
    }
    if (!this.partial) return;
    if (type === 'message.delta') this.stream(data.message_id, { type: 'text', text: data.text });
    if (type === 'reasoning.delta')
      this.stream(data.message_id, { type: 'thinking', thinking: data.text, signature: '' });
    // A model call that is repeated starts its message again, under the same id.
    if (type === 'message.reset' || type === 'run.failed' || type === 'run.cancelled')
      this.stop(null, noUsage);
  }

  private whole({
    message_id,
    parts,
    text,
    model,
    stop_reason,
    usage = noUsage,
  }: EventData<'message.assistant'>): void {
    const content = parts.flatMap((part): Block[] => {
      if (part.type === 'text') return [{ type: 'text', text: part.text }];
      if (part.type === 'reasoning') return [{ type: 'thinking', thinking: part.text, signature: '' }];
      return part.type === 'tool_call'
        ? [{ type: 'tool_use', id: part.call_id, name: part.name, input: part.input }]
        : [];
    });
    this.count++;
    this.stopReason = stopReasons[stop_reason ?? 'end'];
    if (this.partial) {
      const rest = text.slice(this.streamed?.text.length);
      if (rest) this.stream(message_id, { type: 'text', text: rest });
      for (const block of content) if (block.type === 'tool_use') this.stream(message_id, block);
      this.stop(this.stopReason, usage);
    }
    const fields = {
      model: model ?? this.model,
      content,
      stop_reason: this.stopReason,
      usage: anthropicUsage(usage),
    };
    this.send({
      type: 'assistant',
      message: { ...this.head(message_id), ...fields },
      parent_tool_use_id: null,
    });
  }

  private stream(id: string, piece: Block): void {
    if (!this.streamed) this.event({ type: 'message_start', message: this.head(id) });
    const streamed = (this.streamed ??= { index: -1, text: '' });
    const [empty, delta] = split(piece);
    if (streamed.open !== piece.type || piece.type === 'tool_use') {
      if (streamed.open) this.event({ type: 'content_block_stop', index: streamed.index });
      streamed.open = piece.type;
      this.event({ type: 'content_block_start', index: ++streamed.index, content_block: empty });
    }
    if (piece.type === 'text') streamed.text += piece.text;
    this.event({ type: 'content_block_delta', index: streamed.index, delta });
  }

  private stop(stop_reason: string | null, usage: typeof noUsage): void {
    if (!this.streamed) return;
    this.event({ type: 'content_block_stop', index: this.streamed.index });
    this.event({
      type: 'message_delta',
      delta: { stop_reason, stop_sequence: null },
      usage: anthropicUsage(usage),
    });
    this.event({ type: 'message_stop' });
    this.streamed = undefined;
  }

  private head(id: string): object {
    const unfinished = {
      content: [],
      stop_reason: null,
      stop_sequence: null,
      usage: anthropicUsage(noUsage),
    };
    return { id, type: 'message', role: 'assistant', model: this.model, ...unfinished };
  }

  private event(event: object): void {
    this.send({ type: 'stream_event', event, parent_tool_use_id: null });
  }
}

/** The block as it starts, and the delta that fills it. */
function split(block: Block): [Block, object] {
  if (block.type === 'text')
    return [
      { ...block, text: '' },
      { type: 'text_delta', text: block.text },
    ];
  if (block.type === 'thinking')
    return [
      { ...block, thinking: '' },
      { type: 'thinking_delta', thinking: block.thinking },
    ];
  return [
    { ...block, input: {} },
    { type: 'input_json_delta', partial_json: JSON.stringify(block.input) },
  ];
}
