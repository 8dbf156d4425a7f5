import type { CompactionOptions } from '@tenon/contracts';
import type { ResultCaps } from './clip.ts';

/** For a model whose `context` is not stated. */
export const assumedWindow = 128_000;

/** Real tokens for each estimated one, unless the provider's counts say more. Code and JSON outweigh prose. */
export const usualDensity = 1.25;

const answerShare = 0.2;

/** With less, compacting would cost more than it frees. */
const leastRoom = 256;

export interface Circumstances {
  window: number;
  density: number;
  /** The estimate of the system prompt and the tools. */
  fixed: number;
  maxOutput: number;
}

/** How a window is shared between input, tools and output. All but `output` count estimated tokens. */
export interface Budget {
  /** Always left free for the answer. */
  output: number;
  /** The most that a whole request should hold. */
  input: number;
  /** The most that the conversation may hold before it is compacted. */
  room: number;
  /** After a compaction: the summary, the user's request beside it, and the latest rounds. */
  summary: number;
  request: number;
  keep: number;
  caps: ResultCaps;
}

export function budgetOf(
  { window, density, fixed, maxOutput }: Circumstances,
  options: CompactionOptions,
): Budget {
  const output = Math.min(maxOutput, Math.ceil(window * answerShare));
  const input = Math.floor((window - output) / density);
  const room = Math.max(
    Math.min((input - fixed) * options.threshold, options.max_tokens ?? Infinity),
    leastRoom,
  );
  const share = (part: number, most: number = Infinity): number => Math.floor(Math.min(room * part, most));
  return {
    output,
    input,
    room: share(1),
    summary: share(0.2, 4000),
    request: share(0.1, 2000),
    keep: share(0.3, options.keep_tokens),
    caps: { result: share(0.5, options.max_result_tokens), round: share(0.5) },
  };
}

/**
 * Providers refuse a request whose input and output cap together exceed the window. The input is only
 * estimated, so of what is free beyond the answer's own share, half is left as a margin.
 */
export function outputCap({ window, density, fixed, maxOutput }: Circumstances, used: number): number {
  const free = window - (fixed + used) * density;
  const margin = Math.max((free - window * answerShare) / 2, 0);
  return Math.min(maxOutput, Math.ceil(Math.max(free - margin, window / 25)));
}
