import { Injectable } from '@nestjs/common';
import {
  describeOwner,
  functionResultBytes,
  functionTools,
  type FunctionToolSpec,
  messageOf,
  TenonError,
  type ToolResult,
} from '@tenon/contracts';
import { Egress, neverSent, readBody } from '@tenon/egress';
import { signatureHeaders, signingSecret } from '@tenon/tenancy';
import { backendContextOf } from '../end-users/end-users.ts';
import type { RunContext } from '../loop/run.ts';
import type { ToolCall } from '../loop/tool.ts';

const defaultSeconds = 30;

/** A proxy answers these when it has no answer from the backend, which may have acted all the same. */
const lostByProxy = new Set([502, 504]);

/** Functions that have a URL. Each call is one signed POST, which is never retried here. */
@Injectable()
export class BackendCalls {
  constructor(private readonly egress: Egress) {}

  async post(url: string, spec: FunctionToolSpec, call: ToolCall, run: RunContext): Promise<ToolResult> {
    const { config } = run;
    const { headers, secret, timeout_seconds = defaultSeconds } = config.reveal(functionTools, spec);
    const body = JSON.stringify(describeCall(call, run));
    const signature = signatureHeaders(secret ?? signingSecret(config.dataKey, 'tenant'), call.call_id, body);
    const deadline = AbortSignal.timeout(timeout_seconds * 1000);
    try {
      const response = await this.egress.fetch(config.tenant.egress_allow, url, {
        method: 'POST',
        headers: { ...headers, ...signature, 'content-type': 'application/json' },
        body,
        redirect: 'manual',
        signal: AbortSignal.any([run.signal, deadline]),
      });
      const text = (await readBody(response, functionResultBytes))?.toString();
      if (text === undefined)
        return { status: 'error', output: 'The function ran, but its answer is over 1 MiB.' };
      if (response.ok) return { status: 'ok', output: text };
      const output = `The function answered ${response.status}. ${text}`.trim();
      if (spec.effect === 'read' || !lostByProxy.has(response.status)) return { status: 'error', output };
      return { status: 'unknown', output: `The call’s outcome is unknown. ${output}` };
    } catch (error) {
      run.signal.throwIfAborted();
      const cause = deadline.aborted ? `No answer came within ${timeout_seconds} s.` : messageOf(error);
      if (error instanceof TenonError || neverSent(error))
        return { status: 'error', output: `The function was not called. ${cause}` };
      if (spec.effect === 'read') return { status: 'error', output: `The function failed. ${cause}` };
      return { status: 'unknown', output: `The function was called, and its outcome is unknown. ${cause}` };
    }
  }
}

/** All but `input` comes from Tenon, and none of it from the model. */
function describeCall({ call_id, name, input }: ToolCall, run: RunContext): object {
  return {
    type: 'function.call',
    call_id,
    name,
    input,
    user: run.caller.user,
    groups: run.caller.groups,
    context: backendContextOf(run) ?? null,
    tenant: run.config.code,
    agent: run.agent.name,
    session_id: run.session.id,
    session_group: describeOwner(run.session.owner).group,
    run_id: run.id,
  };
}
