import { type CompactionOptions, estimateTokens, type ToolDefinition } from '@tenon/contracts';
import type { Setup } from '../../loop/feature.ts';
import { type Standing, standing } from '../../loop/history.ts';
import { systemOf } from '../../loop/prompt.ts';
import type { RunContext } from '../../loop/run.ts';
import { conversationOf, lastCount, tokensOf } from '../conversation.ts';
import { type Budget, budgetOf, type Circumstances, usualDensity } from './budget.ts';

/** A higher count is more likely a provider's hidden prompt, or its error, than its tokenizer. */
const highestDensity = 4;

export interface Measure {
  history: Standing;
  circumstances: Circumstances;
  budget: Budget;
  /** The estimate of the conversation. */
  used: number;
}

const toolTokens = new WeakMap<ToolDefinition, number>();

function estimateTool(definition: ToolDefinition): number {
  const tokens = toolTokens.get(definition) ?? estimateTokens(JSON.stringify(definition));
  toolTokens.set(definition, tokens);
  return tokens;
}

/** How the next request stands against a window. The provider's last count corrects the estimate. */
export function measure(run: RunContext, setup: Setup, window: number, options: CompactionOptions): Measure {
  const history = standing(run.history);
  const fixed = setup.tools.reduce(
    (sum, { definition }) => sum + estimateTool(definition),
    estimateTokens(systemOf(setup, history)),
  );
  const usual = { window, fixed, density: usualDensity, maxOutput: run.agent.limits.max_output_tokens };
  // The caps ignore the counts: if they moved from step to step, so would the prefix that providers cache.
  const { caps } = budgetOf(usual, options);
  const messages = conversationOf(history, caps);
  const used = tokensOf(messages);

  const counted = lastCount(history, messages);
  const observed = counted ? counted.input / (fixed + used - tokensOf(messages.slice(counted.index)) + 1) : 0;
  const circumstances = {
    ...usual,
    density: Math.min(Math.max(observed * 1.1, usualDensity), highestDensity),
  };
  return { history, circumstances, budget: { ...budgetOf(circumstances, options), caps }, used };
}
