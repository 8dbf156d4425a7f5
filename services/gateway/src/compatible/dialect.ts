import type { Failure, Prompt, RawMessage, StopReason, Usage, WaitReason } from '@tenon/contracts';
import type { ServerSentEvent } from '../http/event-stream.ts';

/** A request, read the same way whichever protocol it came in. */
export interface Question {
  model: string;
  prompt: Prompt<RawMessage>;
  stream: boolean;
  /** How many answers are wanted. */
  choices: number;
  /** The run whose session this request continues. */
  afterRun?: string;
}

/** One piece of an answer. A tool call's `text` is its arguments, as the model wrote them. */
export type Block = { text: string } & (
  | { type: 'text'; extra?: object }
  | { type: 'reasoning'; signature?: string }
  | { type: 'tool_call'; id: string; name: string; extra?: object }
  | { type: 'opaque'; opaque: Record<string, unknown> }
);

export interface Choice {
  blocks: Block[];
  stop_reason: StopReason;
  stop_sequence?: string;
}

/** What is known of an answer before its first block. */
export interface Head {
  /** Without a protocol's prefix. */
  id: string;
  model: string;
  /** In seconds. */
  created: number;
  tokens: Omit<Usage, 'cost_usd'>;
}

/** What neither protocol has a field for. It is sent as the field `tenon`. */
export interface Extension {
  cost_usd: number;
  notices?: string[];
  session_id?: string;
  run_id?: string;
  waiting_for?: WaitReason[];
}

export interface Outcome {
  choices: [Choice, ...Choice[]];
  usage: Usage;
  tenon: Extension;
}

/** Where a block stands in the answer. */
export interface Place {
  choice: number;
  index: number;
}

/** Writes one stream's events. Within a choice, each block is closed before the next is opened. */
export interface StreamWriter {
  start(): ServerSentEvent[];
  open(block: Block, place: Place): ServerSentEvent[];
  extend(block: Block, place: Place, text: string): ServerSentEvent[];
  close(block: Block, place: Place): ServerSentEvent[];
  end(outcome: Outcome): ServerSentEvent[];
  fail(failure: Failure, requestId: string): ServerSentEvent[];
}

/** How one request is answered in its protocol. */
export interface Dialect {
  whole(head: Head, outcome: Outcome): Record<string, unknown>;
  stream(head: Head): StreamWriter;
}

/** OpenAI counts cached tokens as input too. */
export function allInputTokens(usage: Usage): number {
  return usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens;
}
