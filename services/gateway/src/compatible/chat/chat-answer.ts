import type { ChatRequest, Failure, StopReason, Usage } from '@tenon/contracts';
import type { ServerSentEvent } from '../../http/event-stream.ts';
import {
  allInputTokens,
  type Block,
  type Choice,
  type Dialect,
  type Head,
  type Outcome,
  type Place,
  type StreamWriter,
} from '../dialect.ts';
import { openAiFault } from '../errors.ts';

const finishReasons: Record<StopReason, string> = {
  end: 'stop',
  pause: 'stop',
  cancelled: 'stop',
  tool_calls: 'tool_calls',
  length: 'length',
  refusal: 'content_filter',
};

export function chatDialect({ stream_options }: ChatRequest): Dialect {
  return {
    stream: (head) => new ChatWriter(head, stream_options?.include_usage ?? false),
    whole: (head, { choices, usage, tenon }) => ({
      ...envelope(head, 'chat.completion'),
      choices: choices.map((choice, index) => ({
        index,
        message: toMessage(choice),
        logprobs: null,
        finish_reason: finishReasons[choice.stop_reason],
      })),
      usage: toUsage(usage),
      tenon,
    }),
  };
}

class ChatWriter implements StreamWriter {
  private readonly envelope: object;
  /** For each choice that has begun, how many tool calls it has opened. */
  private readonly calls: number[] = [];

  constructor(
    head: Head,
    private readonly includeUsage: boolean,
  ) {
    this.envelope = envelope(head, 'chat.completion.chunk');
  }

  start(): ServerSentEvent[] {
    return this.begin(0);
  }

  open(block: Block, { choice }: Place): ServerSentEvent[] {
    const events = this.begin(choice);
    if (block.type !== 'tool_call') return events;
    const index = this.calls[choice] ?? 0;
    this.calls[choice] = index + 1;
    const call = { index, id: block.id, type: 'function', function: { name: block.name, arguments: '' } };
    return [...events, this.delta(choice, { tool_calls: [call] })];
  }

  extend({ type }: Block, { choice }: Place, text: string): ServerSentEvent[] {
    if (type !== 'tool_call')
      return [this.delta(choice, type === 'text' ? { content: text } : { reasoning_content: text })];
    const index = (this.calls[choice] ?? 1) - 1;
    return [this.delta(choice, { tool_calls: [{ index, function: { arguments: text } }] })];
  }

  close(): ServerSentEvent[] {
    return [];
  }

  end({ choices, usage, tenon }: Outcome): ServerSentEvent[] {
    const events = choices.flatMap(({ blocks, stop_reason }, choice) => {
      const extras = blocks
        .filter((block) => block.type === 'tool_call')
        .flatMap(({ extra }, index) => (extra ? [{ index, ...extra }] : []));
      // The SDK's helper keeps only the last value of a field that it does not know, so these come whole.
      const late = { ...signedThinking(blocks), ...(extras.length > 0 && { tool_calls: extras }) };
      const last = { index: choice, delta: {}, logprobs: null, finish_reason: finishReasons[stop_reason] };
      return [
        ...this.begin(choice),
        ...(Object.keys(late).length > 0 ? [this.delta(choice, late)] : []),
        this.chunk({ choices: [last], tenon }),
      ];
    });
    if (this.includeUsage) events.push(this.chunk({ choices: [], usage: toUsage(usage) }));
    return [...events, { data: '[DONE]' }];
  }

  fail(failure: Failure): ServerSentEvent[] {
    return [{ data: JSON.stringify({ error: openAiFault(failure) }) }];
  }

  private begin(choice: number): ServerSentEvent[] {
    if (this.calls[choice] !== undefined) return [];
    this.calls[choice] = 0;
    return [this.delta(choice, { role: 'assistant', content: '' })];
  }

  private delta(index: number, delta: object): ServerSentEvent {
    return this.chunk({ choices: [{ index, delta, logprobs: null, finish_reason: null }] });
  }

  private chunk(fields: object): ServerSentEvent {
    return { data: JSON.stringify({ ...this.envelope, ...fields }) };
  }
}

function envelope({ id, created, model }: Head, object: string): object {
  return { id: `chatcmpl-${id}`, object, created, model };
}

function toMessage({ blocks }: Choice): object {
  const textOf = (type: Block['type']): string =>
    blocks.map((block) => (block.type === type ? block.text : '')).join('');
  const calls = blocks
    .filter((block) => block.type === 'tool_call')
    .map(({ id, name, text, extra }) => ({
      id,
      type: 'function',
      function: { name, arguments: text },
      ...extra,
    }));
  return {
    role: 'assistant',
    content: textOf('text') || (calls.length > 0 ? null : ''),
    refusal: null,
    reasoning_content: textOf('reasoning') || undefined,
    ...signedThinking(blocks),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}

/** Anthropic's models need their signed thinking back beside a tool's result, and this protocol has no place for it. */
function signedThinking(blocks: Block[]): object {
  const thinking_blocks = blocks.flatMap((block): object[] => {
    if (block.type === 'opaque') return block.opaque.type === 'redacted_thinking' ? [block.opaque] : [];
    if (block.type !== 'reasoning' || !block.signature) return [];
    return [{ type: 'thinking', thinking: block.text, signature: block.signature }];
  });
  return thinking_blocks.length > 0 ? { thinking_blocks } : {};
}

function toUsage(usage: Usage): object {
  const prompt_tokens = allInputTokens(usage);
  return {
    prompt_tokens,
    completion_tokens: usage.output_tokens,
    total_tokens: prompt_tokens + usage.output_tokens,
    prompt_tokens_details: { cached_tokens: usage.cache_read_tokens },
  };
}
