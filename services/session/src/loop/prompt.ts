import type { Prompt } from '@tenon/contracts';
import { sha256 } from '@tenon/runtime';
import type { Setup } from './feature.ts';
import { standing, toMessages } from './history.ts';
import type { RunContext } from './run.ts';

/**
 * The epoch is a hash of what precedes the messages. Each answer stores the epoch that it was given in,
 * and the router, which knows the model that will answer, replays signed thinking only within one.
 */
export function buildPrompt(run: RunContext, setup: Setup): Prompt {
  const system = setup.system.filter(Boolean).join('\n\n');
  const tools = setup.tools.map(({ definition }) => definition);
  const { events, mark } = standing(run.history);
  return {
    system,
    tools,
    epoch: sha256(JSON.stringify([system, tools, mark])).slice(0, 16),
    messages: toMessages(events),
    max_output_tokens: run.agent.limits.max_output_tokens,
  };
}
