import type { ProviderSpec } from '@tenon/contracts';
import { anthropicRequest } from './anthropic-request.ts';
import { AnthropicAssembler } from './anthropic-stream.ts';
import { openAiRequest } from './openai-request.ts';
import { OpenAiAssembler } from './openai-stream.ts';
import type { Protocol } from './protocol.ts';

export const protocols: Record<ProviderSpec['protocol'], Protocol> = {
  openai: { request: openAiRequest, assembler: (emit) => new OpenAiAssembler(emit) },
  anthropic: { request: anthropicRequest, assembler: (emit) => new AnthropicAssembler(emit) },
};
