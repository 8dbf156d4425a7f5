import type { Prompt } from '@tenon/contracts';
import { sha256 } from '@tenon/runtime';
import { conversationOf } from '../context/conversation.ts';
import { promptFilesSection } from '../context/prompts/prompt-text.ts';
import type { Setup } from './feature.ts';
import { type Standing, standing } from './history.ts';
import type { RunContext } from './run.ts';

/**
 * The epoch is a hash of what precedes the messages, and of what decides how they read. Each answer stores
 * the epoch that it was given in, and the router, which knows the model that will answer, replays signed
 * thinking only within one.
 */
export function buildPrompt(run: RunContext, setup: Setup): Prompt {
  const history = standing(run.history);
  const system = systemOf(setup, history);
  const tools = setup.tools.map(({ definition }) => definition);
  const { caps, maxOutput = run.agent.limits.max_output_tokens } = setup.fit ?? {};
  return {
    system,
    tools,
    epoch: sha256(JSON.stringify([system, tools, history.mark, history.frozen?.basis, caps])).slice(0, 16),
    messages: conversationOf(history, caps),
    max_output_tokens: maxOutput,
  };
}

export function systemOf(setup: Setup, { frozen }: Standing): string {
  return [...setup.system, frozen && promptFilesSection(frozen.files)].filter(Boolean).join('\n\n');
}
