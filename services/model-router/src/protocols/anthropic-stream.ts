import type Anthropic from '@anthropic-ai/sdk';
import { type AssistantPart, newId, type StopReason } from '@tenon/contracts';
import {
  type Assembled,
  type Assembler,
  noTokens,
  type OutputChunk,
  tokenCount,
  type Tokens,
} from './protocol.ts';
import { parseEvent, ProviderFailure } from './provider-failure.ts';
import { toToolCall } from './tool-arguments.ts';

type StreamEvent = Anthropic.RawMessageStreamEvent | { type: 'error'; error: unknown };

interface OpenBlock {
  start: Anthropic.ContentBlock;
  /** Text, thinking or a tool's JSON, by the kind of block. */
  text: string;
  signature: string;
  citations: unknown[];
  /** Of a tool call: its place among the answer's calls, and Tenon's id for it. */
  call?: { index: number; call_id: string };
}

const stopReasons: Record<string, StopReason> = {
  max_tokens: 'length',
  model_context_window_exceeded: 'length',
  pause_turn: 'pause',
  refusal: 'refusal',
};

export class AnthropicAssembler implements Assembler {
  tokens: Tokens = noTokens;
  reported: boolean = false;
  searches: number = 0;
  private readonly blocks = new Map<number, OpenBlock>();
  private calls = 0;
  private stopReason?: string;
  private stopSequence?: string;

  constructor(private readonly emit: (chunk: OutputChunk) => void) {}

  push(data: string): void {
    // Some gateways end this protocol's streams in OpenAI's way too.
    if (data === '[DONE]') return;
    const event = parseEvent<StreamEvent>(data);
    switch (event.type) {
      case 'error':
        throw ProviderFailure.fromStream(event.error);
      case 'message_start':
        return this.countTokens(event.message.usage);
      case 'content_block_start':
        return this.open(event.index, event.content_block);
      case 'content_block_delta':
        return this.extend(event.index, event.delta);
      case 'content_block_stop':
        return this.close(event.index);
      case 'message_delta':
        this.stopSequence = event.delta.stop_sequence ?? undefined;
        this.reported ||= tokenCount(event.usage?.output_tokens) !== undefined;
        this.stopReason = event.delta.stop_reason ?? this.stopReason;
        return this.countTokens(event.usage);
      default:
    }
  }

  finish(): Assembled {
    if (!this.stopReason) throw new ProviderFailure('a stream that ended before its answer did');
    const stop = stopReasons[this.stopReason] ?? 'end';
    const blocks = [...this.blocks.values()];
    const parts = blocks.map((block) => toPart(block, stop === 'length' && block === blocks.at(-1)));
    if (this.calls > 0) return { parts, stop_reason: 'tool_calls', cut_off: stop === 'length' || undefined };
    return { parts, stop_reason: stop, stop_sequence: this.stopSequence };
  }

  private open(index: number, start: Anthropic.ContentBlock): void {
    const signature = start.type === 'thinking' ? (start.signature ?? '') : '';
    const block: OpenBlock = { start, text: '', signature, citations: [] };
    this.blocks.set(index, block);
    if (start.type === 'tool_use') {
      block.call = { index: this.calls++, call_id: newId('call') };
      this.emit({ type: 'tool_call', ...block.call, provider_id: start.id, name: start.name });
    }
    if (start.type === 'text' && start.text) this.extend(index, { type: 'text_delta', text: start.text });
  }

  private extend(index: number, delta: Anthropic.RawContentBlockDelta): void {
    const block = this.blocks.get(index);
    if (!block) throw new ProviderFailure('a delta for a block that never started');
    if (delta.type === 'text_delta') {
      block.text += delta.text;
      this.emit({ type: 'text', text: delta.text });
    } else if (delta.type === 'thinking_delta') {
      block.text += delta.thinking;
      this.emit({ type: 'reasoning', text: delta.thinking });
    } else if (delta.type === 'input_json_delta') {
      block.text += delta.partial_json;
      if (block.call && delta.partial_json)
        this.emit({ type: 'tool_arguments', index: block.call.index, text: delta.partial_json });
    } else if (delta.type === 'signature_delta') {
      block.signature += delta.signature;
    } else if (delta.type === 'citations_delta') {
      block.citations.push(delta.citation);
    }
  }

  /** Relays what a block has that its deltas did not carry. */
  private close(index: number): void {
    const block = this.blocks.get(index);
    if (!block || block.start.type === 'text') return;
    if (block.signature) this.emit({ type: 'signature', signature: block.signature });
    if (block.call && block.text) return;
    const part = toPart(block, false);
    if (part.type === 'opaque') this.emit(part);
    if (part.type === 'tool_call' && block.call && Object.keys(part.input).length > 0)
      this.emit({ type: 'tool_arguments', index: block.call.index, text: JSON.stringify(part.input) });
  }

  /** Counts are cumulative: one that is present replaces the earlier one. */
  private countTokens(usage: Partial<Anthropic.MessageDeltaUsage> | undefined): void {
    this.searches = tokenCount(usage?.server_tool_use?.web_search_requests) ?? this.searches;
    this.tokens = {
      input_tokens: tokenCount(usage?.input_tokens) ?? this.tokens.input_tokens,
      output_tokens: tokenCount(usage?.output_tokens) ?? this.tokens.output_tokens,
      cache_read_tokens: tokenCount(usage?.cache_read_input_tokens) ?? this.tokens.cache_read_tokens,
      cache_write_tokens: tokenCount(usage?.cache_creation_input_tokens) ?? this.tokens.cache_write_tokens,
    };
  }
}

function toPart({ start, text, signature, citations, call }: OpenBlock, cutOff: boolean): AssistantPart {
  if (start.type === 'text')
    return { type: 'text', text, ...(citations.length > 0 && { opaque: { citations } }) };
  if (start.type === 'thinking')
    return { type: 'reasoning', text, ...(signature && { opaque: { signature } }) };
  if (start.type === 'tool_use') {
    const whole = Object.keys(start.input ?? {}).length > 0 ? JSON.stringify(start.input) : '';
    return toToolCall(
      { call_id: call?.call_id, id: start.id, name: start.name, arguments: text || whole },
      cutOff,
    );
  }
  // Redacted thinking, and tools that the provider ran itself.
  const input = text && { input: toToolCall({ name: start.type, arguments: text }, cutOff).input };
  return { type: 'opaque', opaque: { ...start, ...input } };
}
