import { z } from 'zod';
import type { Caller } from './caller.ts';
import type { AssistantPart, Message, UserPart } from './messages.ts';
import { procedure } from './procedure.ts';
import type { ModelSpec, ProviderSpec, ReasoningEffort, Thinking } from './providers.ts';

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

/** Under the names of Anthropic's API. */
export function anthropicUsage(usage: Omit<Usage, 'cost_usd'>): object {
  return {
    input_tokens: usage.input_tokens,
    output_tokens: usage.output_tokens,
    cache_read_input_tokens: usage.cache_read_tokens,
    cache_creation_input_tokens: usage.cache_write_tokens,
  };
}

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
  strict?: boolean;
}

/** The provider fetches it. Tenon never does. */
export interface ImageUrlPart {
  type: 'image_url';
  url: string;
}

/** What a client of the compatible endpoints may send. A session's history holds only a `Message`. */
export type RawMessage =
  | Exclude<Message, { role: 'user' }>
  | { role: 'user'; parts: (UserPart | ImageUrlPart)[] };

export type ResponseFormat =
  | { type: 'json_object' }
  | {
      type: 'json_schema';
      schema: Record<string, unknown>;
      name?: string;
      description?: string;
      strict?: boolean;
    };

/** What only one protocol understands. A provider of the other protocol gets none of it. */
export interface Passthrough {
  protocol: ProviderSpec['protocol'];
  /** Body fields. None can change the model, the prompt, the output cap or the number of answers. */
  fields?: Record<string, unknown>;
  /** The client's own, sent in place of the prompt's, for when they hold what a prompt cannot. */
  verbatim?: { messages?: unknown[]; system?: unknown; tools?: unknown[] };
  /** Names what cannot be translated. No provider of the other protocol may then answer. */
  only?: string;
  /** Of these, only anthropic-beta is sent. */
  headers?: Record<string, string>;
}

/** Each is sent in the shape of the protocol that answers, and overrides the catalogue's setting. */
export interface PromptOptions {
  temperature?: number;
  top_p?: number;
  /** Asks for this many of the likeliest first tokens. Anthropic's protocol has none. */
  top_logprobs?: number;
  stop?: string[];
  tool_choice?: 'auto' | 'none' | 'required' | { name: string };
  parallel_tool_calls?: boolean;
  response_format?: ResponseFormat;
  reasoning_effort?: ReasoningEffort;
  thinking?: Thinking;
  passthrough?: Passthrough;
}

export interface Prompt<Turn extends RawMessage = Message> extends PromptOptions {
  system: string;
  messages: Turn[];
  tools: ToolDefinition[];
  /** A cap is always sent: the model's `max_output_tokens`, or 8192, unless this is given. */
  max_output_tokens?: number;
  /**
   * Opaque fields are replayed only from answers that were given in this epoch, by this model.
   * Without an epoch the history is a client's, and they are replayed to the model that it asked for.
   */
  epoch?: string;
}

export interface ModelChoice {
  /** Null for the tenant's default. */
  model: string | null;
  /** The tenant's model for this role comes before `model`. Without a judge, the fast model judges. */
  role?: 'fast' | 'judge';
}

/** Whose call it is. */
export interface Attribution {
  caller: Caller;
  /** The router uses the tenant's configuration at this version or a later one; without one, the latest. */
  config_version?: number;
  /** What the usage row is attributed to. `purpose` names work beside the answer, such as compaction. */
  origin: { agent?: string; session_id?: string; run_id?: string; purpose?: string };
}

export interface ModelRequest extends Attribution, ModelChoice {
  prompt: Prompt<RawMessage>;
  /** Sends no chunks, for a caller that wants only the answer. */
  quiet?: boolean;
}

/** `reset` voids the chunks so far: the call is being repeated. */
export type ModelChunk = { type: 'text' | 'reasoning'; text: string } | { type: 'reset' };

/** All of an answer as it arrives. `start` comes once, with the first output. */
export type RelayChunk =
  | { type: 'start'; model: string; tokens: Omit<Usage, 'cost_usd'> }
  | { type: 'text' | 'reasoning'; text: string }
  /** Ends the reasoning before it. */
  | { type: 'signature'; signature: string }
  /** `index` counts the answer's calls from 0. The ids are those of the answer's part. */
  | { type: 'tool_call'; index: number; call_id: string; provider_id?: string; name: string }
  | { type: 'tool_arguments'; index: number; text: string }
  /** A whole block that only Anthropic's protocol has, such as redacted thinking. */
  | { type: 'opaque'; opaque: Record<string, unknown> };

export interface ModelAnswer {
  /** The model that answered, as provider:model. */
  model: string;
  parts: AssistantPart[];
  stop_reason: StopReason;
  /** The output cap ended the answer, although `stop_reason` is `tool_calls`. */
  cut_off?: true;
  /** The stop sequence that ended the answer, if the provider names it. */
  stop_sequence?: string;
  /** The likeliest first tokens, if they were asked for. */
  first_token?: { token: string; logprob: number }[];
  /** Of the attempt that answered. */
  usage: Usage;
  /** What the caller should know, such as that images were left out. */
  notices?: string[];
}

/** The `details` of a `provider_error` or a `context_overflow`. */
export type ProviderErrorDetails = {
  model: string;
  /** The provider's HTTP status. Absent if the connection broke or a deadline passed. */
  status?: number;
  /** In seconds. */
  retry_after?: number;
};

export const callModel = procedure<ModelRequest, ModelAnswer, ModelChunk[]>('model-router', 'callModel');

/** For a stream that has no reset: once output has been sent, a failure is neither retried nor handed to a fallback. */
export const relayModel = procedure<ModelRequest, ModelAnswer, RelayChunk[]>('model-router', 'relayModel');

export interface EmbeddingRequest extends Attribution {
  /** Null for the tenant's embedding model. */
  model: string | null;
  /** Up to 2,048, none empty. They are sent in batches of the model's `batch_size`. */
  texts: string[];
  dimensions?: number;
  /** A client's own body fields, as in a prompt's passthrough. */
  fields?: Record<string, unknown>;
}

export interface Embeddings {
  model: string;
  /** In the order of the texts. */
  vectors: number[][];
  usage: Usage;
}

export const embedTexts = procedure<EmbeddingRequest, Embeddings>('model-router', 'embedTexts');

/** A model as a tenant may see it: with no address, key or header. */
export interface ModelInfo extends Pick<
  ModelSpec,
  'kind' | 'vision' | 'pricing' | 'max_output_tokens' | 'dimensions'
> {
  /** provider:model */
  ref: string;
  provider: string;
  protocol: ProviderSpec['protocol'];
  /** In tokens. */
  context?: number;
  aliases: string[];
  /** Whether the operator provides it. */
  offered: boolean;
  updated_at: string;
}

type InTenant = { tenant: string; config_version?: number };

export const listCatalogue = procedure<InTenant, ModelInfo[]>('model-router', 'listCatalogue');

export type DescribedModel = ModelInfo & Pick<ModelSpec, 'search_mcp'>;

/** The model that a call would try first. The answer holds for as long as the configuration's version does. */
export const describeModel = procedure<InTenant & ModelChoice, DescribedModel>(
  'model-router',
  'describeModel',
);

/** Answers with provider:model, or refuses with the known models listed. */
export const qualifyModel = procedure<{ tenant: string; model: string; field: string }, string>(
  'model-router',
  'qualifyModel',
);
