import type { ModelSpec } from '@tenon/contracts';
import type { Tokens } from '../protocols/protocol.ts';

/** What one request used, or could use. */
export interface Consumption {
  tokens: Tokens;
  searches: number;
}

/** In nano-dollars. A dollar per million tokens is a thousand nano-dollars per token. */
export function costOf({ tokens, searches }: Consumption, { pricing }: ModelSpec): number {
  if (!pricing) return 0;
  const microDollars =
    tokens.input_tokens * pricing.input +
    tokens.output_tokens * pricing.output +
    tokens.cache_read_tokens * (pricing.cache_read ?? pricing.input) +
    tokens.cache_write_tokens * (pricing.cache_write ?? pricing.input) +
    searches * (pricing.search ?? 0) * 1000;
  return Math.round(microDollars * 1000);
}

/** The most that a request can use. */
export interface Ceiling {
  input: number;
  output: number;
  searches: number;
}

/** In nano-dollars. The provider decides what is cached, so all input is priced at the dearest of its rates. */
export function highestCost({ input, output, searches }: Ceiling, { pricing }: ModelSpec): number {
  if (!pricing) return 0;
  const dearest = Math.max(pricing.input, pricing.cache_read ?? 0, pricing.cache_write ?? 0);
  return Math.ceil(
    (input * dearest + output * pricing.output + searches * (pricing.search ?? 0) * 1000) * 1000,
  );
}
