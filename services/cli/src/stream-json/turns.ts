import { setTimeout } from 'node:timers/promises';
import type { TenonClient } from '@tenon/client';
import {
  type AgentWork,
  anthropicUsage,
  cancelRun,
  cancelWorkflowRun,
  createRun,
  createWorkflowRun,
  endsRun,
  getRun,
  getWorkflowRun,
  listApprovals,
  noUsage,
  type Run,
  type Session,
  type WorkflowRun,
} from '@tenon/contracts';
import type { Frame, HostFrame } from './frames.ts';
import type { Messages } from './messages.ts';
import type { Permissions } from './permissions.ts';
import type { Telemetry } from './telemetry.ts';

export interface TurnContext {
  client: TenonClient;
  permissions: Permissions;
  telemetry: Telemetry;
  /** Aborts when the host interrupts. */
  signal: AbortSignal;
}

export type Outcome = Pick<Run, 'status' | 'error' | 'output'> & Partial<Run>;

const workflowPollMs = 300;

/** The signal may have aborted while the work was being started. A cancel that fails leaves the work to its end. */
function onInterrupt(signal: AbortSignal, cancel: () => Promise<unknown>): void {
  const attempt = (): void => void cancel().catch((error: Error) => console.error(`tenon: ${error.message}`));
  if (signal.aborted) attempt();
  else signal.addEventListener('abort', attempt);
}

export async function runAgent(
  { client, permissions, telemetry, signal }: TurnContext,
  session: Session,
  input: AgentWork['input'],
  messages: Messages,
): Promise<Run> {
  const { id } = await client.call(createRun, { params: { id: session.id }, body: { input } });
  onInterrupt(signal, () => client.call(cancelRun, { params: { id } }));
  for await (const event of client.follow(session.id, session.last_seq)) {
    if (event.run_id !== id) continue;
    messages.follow(event);
    telemetry.follow(event);
    await permissions.follow(event);
    if (endsRun(event)) break;
  }
  permissions.keepOnly([]);
  return client.call(getRun, { params: { id } });
}

/** A workflow run has no stream of its own, so it is polled. */
export async function runWorkflow(
  { client, permissions, signal }: TurnContext,
  { name, input }: HostFrame<'workflow'>,
): Promise<WorkflowRun> {
  let run = await client.call(createWorkflowRun, { params: { name }, body: { input } });
  const params = { id: run.id };
  onInterrupt(signal, () => client.call(cancelWorkflowRun, { params }));
  while (run.ended_at === null) {
    await setTimeout(workflowPollMs);
    run = await client.call(getWorkflowRun, { params });
    const pending: string[] = [];
    for (const { status, session_id } of run.steps) {
      if (status !== 'waiting' || !session_id) continue;
      for await (const approval of client.list(listApprovals, { query: { status: 'pending', session_id } })) {
        pending.push(approval.id);
        await permissions.ask({ ...approval, approval_id: approval.id });
      }
    }
    permissions.keepOnly(pending);
  }
  return run;
}

export function resultOf({
  status,
  error,
  output,
  output_json,
  usage = noUsage,
  id,
  started_at,
  ended_at,
}: Outcome): Frame {
  const failures: Record<string, string> = {
    step_limit: 'error_max_turns',
    budget_exceeded: 'error_max_budget_usd',
  };
  const is_error = status !== 'completed';
  return {
    type: 'result',
    subtype: is_error ? (failures[error?.code ?? ''] ?? 'error_during_execution') : 'success',
    is_error,
    duration_api_ms: started_at && ended_at ? Date.parse(ended_at) - Date.parse(started_at) : 0,
    ...(is_error ? { errors: [error?.message ?? 'Interrupted.'] } : { result: output }),
    structured_output: output_json ?? undefined,
    total_cost_usd: usage.cost_usd,
    usage: anthropicUsage(usage),
    run_id: id,
  };
}
