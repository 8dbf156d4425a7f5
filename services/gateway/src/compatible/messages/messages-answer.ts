import { anthropicUsage, type StopReason } from '@tenon/contracts';
import type { ServerSentEvent } from '../../http/event-stream.ts';
import type { Block, Choice, Dialect, Head, StreamWriter } from '../dialect.ts';
import { anthropicError } from '../errors.ts';
import { readArguments } from '../transcript.ts';

const stopReasons: Record<StopReason, string> = {
  end: 'end_turn',
  cancelled: 'end_turn',
  tool_calls: 'tool_use',
  length: 'max_tokens',
  refusal: 'refusal',
  pause: 'pause_turn',
};

export const messagesDialect: Dialect = {
  stream: messagesWriter,
  whole: (head, { choices: [choice], usage, tenon }) => ({
    ...emptyMessage(head),
    content: choice.blocks.map(toContent),
    ...toStop(choice),
    usage: anthropicUsage(usage),
    tenon,
  }),
};

function messagesWriter(head: Head): StreamWriter {
  return {
    start: () => [event('message_start', { message: emptyMessage(head) })],
    open(block, { index }) {
      const empty =
        block.type === 'reasoning' ? { ...block, text: '', signature: '' } : { ...block, text: '' };
      return [event('content_block_start', { index, content_block: toContent(empty) })];
    },
    extend: (block, { index }, text) => [
      event('content_block_delta', { index, delta: toDelta(block, text) }),
    ],
    close(block, { index }) {
      const stop = event('content_block_stop', { index });
      if (block.type !== 'reasoning' || !block.signature) return [stop];
      const delta = { type: 'signature_delta', signature: block.signature };
      return [event('content_block_delta', { index, delta }), stop];
    },
    end: ({ choices: [choice], usage, tenon }) => [
      event('message_delta', { delta: toStop(choice), usage: anthropicUsage(usage), tenon }),
      event('message_stop', {}),
    ],
    fail: (failure, requestId) => [event('error', anthropicError(failure, requestId))],
  };
}

function event(type: string, fields: object): ServerSentEvent {
  return { event: type, data: JSON.stringify({ type, ...fields }) };
}

function emptyMessage({ id, model, tokens }: Head): object {
  return {
    id: `msg_${id}`,
    type: 'message',
    role: 'assistant',
    model,
    content: [],
    stop_reason: null,
    stop_sequence: null,
    usage: anthropicUsage(tokens),
  };
}

function toContent(block: Block): object {
  switch (block.type) {
    case 'text':
      return { type: 'text', text: block.text, ...block.extra };
    case 'reasoning':
      return { type: 'thinking', thinking: block.text, signature: block.signature ?? '' };
    case 'tool_call':
      return { type: 'tool_use', id: block.id, name: block.name, input: readArguments(block.text || '{}') };
    case 'opaque':
      return block.opaque;
  }
}

function toDelta({ type }: Block, text: string): object {
  if (type === 'text') return { type: 'text_delta', text };
  return type === 'reasoning'
    ? { type: 'thinking_delta', thinking: text }
    : { type: 'input_json_delta', partial_json: text };
}

function toStop({ stop_reason, stop_sequence }: Choice): object {
  return {
    stop_reason: stop_sequence && stop_reason === 'end' ? 'stop_sequence' : stopReasons[stop_reason],
    stop_sequence: stop_sequence ?? null,
  };
}
