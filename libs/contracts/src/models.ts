import { z } from 'zod';
import type { Caller } from './caller.ts';
import type { AssistantPart, Message } from './messages.ts';
import { procedure } from './procedure.ts';

/** The four token counts are disjoint: `input_tokens` leaves out what was read from or written to a cache. */
export const Usage = z
  .object({
    input_tokens: z.int(),
    output_tokens: z.int(),
    cache_read_tokens: z.int(),
    cache_write_tokens: z.int(),
    cost_usd: z.number(),
  })
  .meta({ id: 'Usage' });
export type Usage = z.infer<typeof Usage>;

export const noUsage: Usage = {
  input_tokens: 0,
  output_tokens: 0,
  cache_read_tokens: 0,
  cache_write_tokens: 0,
  cost_usd: 0,
};

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    input_tokens: a.input_tokens + b.input_tokens,
    output_tokens: a.output_tokens + b.output_tokens,
    cache_read_tokens: a.cache_read_tokens + b.cache_read_tokens,
    cache_write_tokens: a.cache_write_tokens + b.cache_write_tokens,
    cost_usd: Math.round((a.cost_usd + b.cost_usd) * 1e9) / 1e9,
  };
}

export const StopReason = z.enum(['end', 'tool_calls', 'length', 'refusal', 'pause', 'cancelled']);
export type StopReason = z.infer<typeof StopReason>;

export interface ToolDefinition {
  name: string;
  description: string;
  /** A JSON Schema of the input. */
  parameters: Record<string, unknown>;
}

export interface Prompt {
  system: string;
  messages: Message[];
  tools: ToolDefinition[];
  max_output_tokens: number;
  /** Opaque fields are replayed only from answers that were given in this epoch, by this model. */
  epoch?: string;
}

export interface ModelRequest {
  caller: Caller;
  /** The router uses the tenant's configuration at this version or a later one. */
  config_version: number;
  /** Null for the tenant's default. */
  model: string | null;
  prompt: Prompt;
  /** What the usage row is attributed to. */
  origin: { agent?: string; session_id?: string; run_id?: string };
}

/** `reset` voids the chunks so far: the call is being repeated. */
export type ModelChunk = { type: 'text' | 'reasoning'; text: string } | { type: 'reset' };

export interface ModelAnswer {
  /** The model that answered, as provider:model. */
  model: string;
  parts: AssistantPart[];
  stop_reason: StopReason;
  usage: Usage;
}

export const callModel = procedure<ModelRequest, ModelAnswer, ModelChunk[]>('model-router', 'callModel');

/** Answers with provider:model, or refuses with the known models listed. */
export const qualifyModel = procedure<{ tenant: string; model: string; field: string }, string>(
  'model-router',
  'qualifyModel',
);
