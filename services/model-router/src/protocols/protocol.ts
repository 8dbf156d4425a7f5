import type { ModelAnswer, Passthrough, Prompt, RawMessage, RelayChunk, Usage } from '@tenon/contracts';
import type { Target } from '../providers/catalogue.ts';

export type Tokens = Omit<Usage, 'cost_usd'>;

export const noTokens: Tokens = {
  input_tokens: 0,
  output_tokens: 0,
  cache_read_tokens: 0,
  cache_write_tokens: 0,
};

/** A count that a provider reported, unless it is absent or could not be true. */
export function tokenCount(value: unknown): number | undefined {
  return typeof value === 'number' && value >= 0 && value < 1e9 ? Math.round(value) : undefined;
}

export interface ProviderRequest {
  url: URL;
  headers: Record<string, string>;
  body: Record<string, unknown>;
}

export interface ChatRequest extends ProviderRequest {
  outputCap: number;
  /** How often the provider may search the web. */
  searches: number;
  passed?: Passthrough;
}

export interface RequestTerms {
  outputCap: number;
  /** The model that the caller chose. */
  asked: string;
}

export type OutputChunk = Exclude<RelayChunk, { type: 'start' }>;
export type Assembled = Pick<
  ModelAnswer,
  'parts' | 'stop_reason' | 'cut_off' | 'stop_sequence' | 'first_token'
>;

/** Builds one answer from a provider's stream. Both methods throw a ProviderFailure. */
export interface Assembler {
  /** What the provider has reported so far. */
  readonly tokens: Tokens;
  /** Whether that is its final count. */
  readonly reported: boolean;
  /** Absent in a protocol that does not count them. */
  readonly searches?: number;
  /** Takes the data of one server-sent event. */
  push(data: string): void;
  finish(): Assembled;
}

export interface Protocol {
  /** The prompt's passthrough, if it has one, is of this protocol. */
  request(target: Target, prompt: Prompt<RawMessage>, terms: RequestTerms): ChatRequest;
  assembler(emit: (chunk: OutputChunk) => void): Assembler;
}
