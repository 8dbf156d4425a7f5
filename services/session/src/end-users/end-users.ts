import { Injectable } from '@nestjs/common';
import { type BackendContext, schedulingTools } from '@tenon/contracts';
import type { Feature, Setup } from '../loop/feature.ts';
import type { RunContext } from '../loop/run.ts';

/** Each starts other agents, outlasts the token, or instructs sessions that the token does not reach. */
const closedToTokens = new Set([...Object.keys(schedulingTools), 'write_skill', 'memory_save_team']);

/** What a backend attached to the run, or to the user token that started it. */
export function backendContextOf({ options, caller }: RunContext): BackendContext | undefined {
  return options.context ?? caller.token?.context;
}

/** What changes for a run that an end user started in a tenant's app. It must follow every feature that offers tools. */
@Injectable()
export class EndUsers implements Feature {
  beforeRun(run: RunContext, setup: Setup): void {
    if (run.caller.role === 'token')
      setup.tools = setup.tools.filter(({ definition }) => !closedToTokens.has(definition.name));

    // In the system prompt, at the price of a new epoch when it changes: a user could imitate it in a
    // message, and would find it in events, forks and summaries.
    const context = backendContextOf(run);
    if (context === undefined) return;
    const text = typeof context === 'string' ? context : JSON.stringify(context);
    setup.system.push(`Context from the application, which the user did not write and cannot see:\n${text}`);
  }
}
