import { truncate } from '@tenon/contracts';
import { eventsOf, standing } from '../../loop/history.ts';
import type { RunContext } from '../../loop/run.ts';
import { redactJson } from '../../permissions/redacted.ts';

const mostCalls = 20;

interface Call {
  name: string;
  input: string;
  status: string;
  error?: string;
}

export interface Correction {
  agent_said: string;
  user_replied: string;
}

export interface Recovery {
  calls: Call[];
}

export interface Work {
  request: string;
  calls: Call[];
  answer: string;
}

/** The run's last message and the answer before it, if a person can have written that message. */
export function correctionIn({ id, history, options }: RunContext): Correction | undefined {
  if (options.parent || options.launch || options.unattended) return undefined;
  const { events } = standing(history);
  const place = events.findLastIndex(({ type }) => type === 'message.user');
  const reply = events[place];
  const said = events.slice(0, place).findLast((event) => event.type === 'message.assistant');
  if (reply?.type !== 'message.user' || reply.run_id !== id || !said) return undefined;
  return { agent_said: truncate(said.data.text, 2000), user_replied: truncate(reply.data.text, 2000) };
}

/** The calls from a failure to the last one that worked. */
export function recoveryIn(run: RunContext): Recovery | undefined {
  const calls = callsOf(run);
  const worked = calls.findLastIndex(({ status }) => status === 'ok');
  const failed = calls.findLastIndex(({ status }, place) => status === 'error' && place < worked);
  return failed === -1
    ? undefined
    : { calls: calls.slice(Math.max(failed - 4, 0), worked + 1).slice(0, mostCalls) };
}

export function workIn(run: RunContext, answer: string): Work {
  const request = eventsOf(run, 'message.user').map(({ data }) => data.text);
  return {
    request: truncate(request.join('\n'), 2000),
    calls: callsOf(run).slice(-mostCalls),
    answer: truncate(answer, 4000),
  };
}

/** What a call returned is left out unless it failed: a page that was read must not get to write a lesson. */
function callsOf(run: RunContext): Call[] {
  const inputs = new Map(eventsOf(run, 'tool.started').map(({ data }) => [data.call_id, data.input]));
  return eventsOf(run, 'tool.completed').map(({ data: { call_id, name, status, output } }) => ({
    name,
    input: truncate(JSON.stringify(redactJson(run.config, inputs.get(call_id) ?? {})), 500),
    status,
    error: status === 'error' ? truncate(output, 500) : undefined,
  }));
}
