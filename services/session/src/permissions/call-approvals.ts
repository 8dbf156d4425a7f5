import { sha256 } from '@tenon/runtime';
import { eventsOf } from '../loop/history.ts';
import type { RunContext } from '../loop/run.ts';
import type { ToolCall } from '../loop/tool.ts';

interface CallApprovals {
  pending?: string;
  approved?: { id: string; by: string; input?: ToolCall['input'] };
}

/** Where a call's last approval stands. One that was denied or has expired closed its call. */
export function approvalsOf(run: RunContext, call: ToolCall): CallApprovals {
  const request = eventsOf(run, 'approval.requested').findLast(({ data }) => data.call_id === call.call_id);
  if (!request) return {};
  const { approval_id: id, input_hash } = request.data;
  const resolved = eventsOf(run, 'approval.resolved').find(({ data }) => data.approval_id === id);
  if (!resolved) return { pending: id };
  if (resolved.data.status !== 'allowed' || input_hash !== hashOf(call)) return {};
  return { approved: { id, by: resolved.data.by?.role ?? '', input: lastEdit(run, call) } };
}

export function lastEdit(run: RunContext, { call_id }: ToolCall): ToolCall['input'] | undefined {
  const edited = eventsOf(run, 'approval.resolved').findLast(
    ({ data }) => data.call_id === call_id && data.input,
  );
  return edited?.data.input ?? undefined;
}

export function hashOf({ name, input }: ToolCall): string {
  return sha256(JSON.stringify([name, input]));
}
