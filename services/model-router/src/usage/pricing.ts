import type { ModelSpec } from '@tenon/contracts';
import type { Tokens } from '../protocols/protocol.ts';

/** In nano-dollars. A dollar per million tokens is a thousand nano-dollars per token. */
export function costOf(tokens: Tokens, { pricing }: ModelSpec): number {
  if (!pricing) return 0;
  const microDollars =
    tokens.input_tokens * pricing.input +
    tokens.output_tokens * pricing.output +
    tokens.cache_read_tokens * (pricing.cache_read ?? pricing.input) +
    tokens.cache_write_tokens * (pricing.cache_write ?? pricing.input);
  return Math.round(microDollars * 1000);
}
