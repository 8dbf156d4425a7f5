import { type ChatDestination, describeOwner, type WebhookDestination } from '@tenon/contracts';
import type { Transaction } from '@tenon/database';
import { emit, enqueue } from '@tenon/outbox';
import { callbackOf } from '../hooks/agent-task.ts';
import { type LaunchRow, toLaunch } from './launch.ts';

const families = { occurrence: 'schedule', hook_task: 'hook', workflow_run: 'workflow' } as const;

/** Tells a launch's `deliver` target, and the tenant's subscriptions, how it ended. */
export async function tellResult(tx: Transaction, launch: LaunchRow): Promise<void> {
  const { kind, id, owner, plan, status, workflow } = launch;
  if (kind === 'step' || kind === 'coding_task' || (kind === 'occurrence' && status === 'skipped')) return;
  if (kind === 'agent_task') {
    if (!plan.deliver) return;
    const body = callbackOf(launch);
    await enqueue(tx, {
      owner,
      cause: id,
      event: body.event,
      body,
      destination: toDestination(plan.deliver),
    });
    return;
  }
  const data = { ...plan.facts, ...(workflow && { workflow }), ...toLaunch(launch) };
  await tell(tx, launch, `${families[kind]}.${status}`, data);
  if (workflow && kind !== 'workflow_run')
    await tell(tx, { ...launch, plan: { ...plan, deliver: undefined } }, `workflow.${status}`, data);
}

function toDestination(target: WebhookDestination | string): WebhookDestination | ChatDestination {
  return typeof target === 'string' ? { type: 'chat', to: target } : target;
}

export async function tell(tx: Transaction, launch: LaunchRow, type: string, details: object): Promise<void> {
  const { tenant_id: tenant, id: cause, owner, plan } = launch;
  const data = { ...details, ...describeOwner(owner) };
  await emit(tx, { tenant, type, data, owner, cause });
  if (!plan.deliver) return;
  const body = { type, timestamp: new Date().toISOString(), data };
  await enqueue(tx, {
    owner,
    document: plan.document,
    cause,
    event: type,
    body,
    destination: toDestination(plan.deliver),
  });
}
