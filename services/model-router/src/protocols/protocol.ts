import type { AssistantPart, ModelChunk, Prompt, StopReason, Usage } from '@tenon/contracts';
import type { Target } from '../providers/catalogue.ts';

export type Tokens = Omit<Usage, 'cost_usd'>;

export const noTokens: Tokens = {
  input_tokens: 0,
  output_tokens: 0,
  cache_read_tokens: 0,
  cache_write_tokens: 0,
};

export interface ProviderRequest {
  url: URL;
  headers: Record<string, string>;
  body: object;
}

/** Builds one answer from a provider's stream. Both methods throw a ProviderFailure. */
export interface Assembler {
  /** What the provider has reported so far. */
  readonly tokens: Tokens;
  /** Takes the data of one server-sent event. */
  push(data: string): void;
  finish(): { parts: AssistantPart[]; stop_reason: StopReason };
}

export interface Protocol {
  request(target: Target, prompt: Prompt): ProviderRequest;
  assembler(emit: (chunk: ModelChunk) => void): Assembler;
}
