import type { Failure, ResponsesRequest, StopReason } from '@tenon/contracts';
import type { ServerSentEvent } from '../../http/event-stream.ts';
import {
  allInputTokens,
  type Block,
  type Dialect,
  type Head,
  type Outcome,
  type StreamWriter,
} from '../dialect.ts';
import { openAiFault } from '../errors.ts';
import { sealReasoning } from './sealed-reasoning.ts';

const incompleteReasons: Partial<Record<StopReason, string>> = {
  length: 'max_output_tokens',
  refusal: 'content_filter',
};

const itemPrefixes = { text: 'msg', reasoning: 'rs', opaque: 'rs', tool_call: 'fc' };

export function responsesDialect(request: ResponsesRequest): Dialect {
  return {
    stream: (head) => new ResponsesWriter(request, head),
    whole: (head, outcome) => finishedResponse(request, head, outcome),
  };
}

class ResponsesWriter implements StreamWriter {
  private sequence = 0;
  private output_index = -1;

  constructor(
    private readonly request: ResponsesRequest,
    private readonly head: Head,
  ) {}

  start(): ServerSentEvent[] {
    const response = emptyResponse(this.request, this.head);
    return [this.event('response.created', { response }), this.event('response.in_progress', { response })];
  }

  open(block: Block): ServerSentEvent[] {
    if (!isItem(block)) return [];
    const output_index = ++this.output_index;
    const item = toItem(block, itemId(this.head, block, output_index), false);
    const added = this.event('response.output_item.added', { output_index, item });
    if (block.type === 'text')
      return [added, this.inItem(block, 'content_part.added', { part: outputText('') })];
    if (block.type !== 'reasoning') return [added];
    return [added, this.inItem(block, 'reasoning_summary_part.added', { part: summaryText('') })];
  }

  extend(block: Block, _: unknown, delta: string): ServerSentEvent[] {
    if (block.type === 'text') return [this.inItem(block, 'output_text.delta', { delta, logprobs: [] })];
    const name = block.type === 'reasoning' ? 'reasoning_summary_text' : 'function_call_arguments';
    return [this.inItem(block, `${name}.delta`, { delta })];
  }

  close(block: Block): ServerSentEvent[] {
    if (!isItem(block)) return [];
    const { output_index } = this;
    const item = toItem(block, itemId(this.head, block, output_index), true);
    return [...this.closeContent(block), this.event('response.output_item.done', { output_index, item })];
  }

  end(outcome: Outcome): ServerSentEvent[] {
    const response = finishedResponse(this.request, this.head, outcome);
    return [this.event(`response.${response.status}`, { response })];
  }

  /** The published event has its fields at the top, and the SDKs raise only what is under `error`. */
  fail(failure: Failure): ServerSentEvent[] {
    const error = openAiFault(failure);
    return [this.event('error', { code: error.code, message: error.message, param: error.param, error })];
  }

  private closeContent(block: Block): ServerSentEvent[] {
    const { text } = block;
    switch (block.type) {
      case 'text':
        return [
          this.inItem(block, 'output_text.done', { text, logprobs: [] }),
          this.inItem(block, 'content_part.done', { part: outputText(text) }),
        ];
      case 'reasoning':
        return [
          this.inItem(block, 'reasoning_summary_text.done', { text }),
          this.inItem(block, 'reasoning_summary_part.done', { part: summaryText(text) }),
        ];
      case 'tool_call':
        return [this.inItem(block, 'function_call_arguments.done', { name: block.name, arguments: text })];
      case 'opaque':
        return [];
    }
  }

  private inItem(block: Block, name: string, fields: object): ServerSentEvent {
    const { output_index } = this;
    return this.event(`response.${name}`, {
      item_id: itemId(this.head, block, output_index),
      output_index,
      ...(block.type === 'text' && { content_index: 0 }),
      ...(block.type === 'reasoning' && { summary_index: 0 }),
      ...fields,
    });
  }

  private event(type: string, fields: object): ServerSentEvent {
    return { event: type, data: JSON.stringify({ type, sequence_number: this.sequence++, ...fields }) };
  }
}

function emptyResponse(request: ResponsesRequest, { id, created, model }: Head): object {
  return {
    id: `resp_${id}`,
    object: 'response',
    created_at: created,
    status: 'in_progress',
    model,
    output: [],
    error: null,
    incomplete_details: null,
    usage: null,
    instructions: request.instructions ?? null,
    max_output_tokens: request.max_output_tokens ?? null,
    metadata: request.metadata ?? {},
    parallel_tool_calls: request.parallel_tool_calls ?? true,
    previous_response_id: request.previous_response_id ?? null,
    reasoning: request.reasoning ?? null,
    temperature: request.temperature ?? null,
    text: request.text ?? { format: { type: 'text' } },
    tool_choice: request.tool_choice ?? 'auto',
    tools: request.tools ?? [],
    top_p: request.top_p ?? null,
  };
}

function finishedResponse(
  request: ResponsesRequest,
  head: Head,
  { choices: [{ blocks, stop_reason }], usage, tenon }: Outcome,
): Record<string, unknown> & { status: string } {
  const reason = incompleteReasons[stop_reason];
  const input_tokens = allInputTokens(usage);
  return {
    ...emptyResponse(request, head),
    status: reason ? 'incomplete' : 'completed',
    incomplete_details: reason ? { reason } : null,
    output: blocks.filter(isItem).map((block, index) => toItem(block, itemId(head, block, index), true)),
    usage: {
      input_tokens,
      input_tokens_details: {
        cached_tokens: usage.cache_read_tokens,
        cache_write_tokens: usage.cache_write_tokens,
      },
      output_tokens: usage.output_tokens,
      // Clients require the field. Reasoning is counted in `output_tokens`, and not apart.
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: input_tokens + usage.output_tokens,
    },
    tenon,
  };
}

/** What an Anthropic provider's own tools did has no item. */
function isItem(block: Block): boolean {
  return block.type !== 'opaque' || sealReasoning(block) !== undefined;
}

function itemId(head: Head, { type }: Block, index: number): string {
  return `${itemPrefixes[type]}_${head.id}_${index}`;
}

function toItem(block: Block, id: string, done: boolean): object {
  const status = done ? 'completed' : 'in_progress';
  if (block.type === 'text')
    return { id, type: 'message', role: 'assistant', status, content: done ? [outputText(block.text)] : [] };
  if (block.type === 'tool_call') {
    const call = { call_id: block.id, name: block.name, arguments: done ? block.text : '' };
    return { id, type: 'function_call', status, ...call };
  }
  const summary = done && block.type === 'reasoning' ? [summaryText(block.text)] : [];
  return { id, type: 'reasoning', summary, encrypted_content: done ? sealReasoning(block) : undefined };
}

function outputText(text: string): object {
  return { type: 'output_text', text, annotations: [], logprobs: [] };
}

function summaryText(text: string): object {
  return { type: 'summary_text', text };
}
