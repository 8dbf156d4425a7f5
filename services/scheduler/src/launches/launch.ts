import {
  type Caller,
  type Launch,
  newId,
  type Owner,
  type RunOptions,
  type ToolWork,
  type User,
  type WebhookDestination,
} from '@tenon/contracts';
import { sha256 } from '@tenon/runtime';
import type { TaskWork } from '../tasks/task-state.ts';

/** Whom a launch runs as. The key is kept so that its budget binds what it set going. */
export type Actor = Pick<Caller, 'user' | 'key'>;

export type Work =
  | { type: 'agent'; agent: string; input: string }
  | ({ type: 'tool'; agent: string } & ToolWork)
  | { type: 'workflow'; name: string; input: Record<string, unknown> }
  | TaskWork
  | { type: 'memory_archive' }
  | { type: 'nothing' };

/** All that is needed to carry a launch out, fixed when it is stored. */
export interface Plan<Facts = Record<string, unknown>> {
  actor: Actor;
  work: Work;
  deadline_ms: number;
  title?: string;
  workspace?: string;
  options?: RunOptions;
  /** How many workflows lie above it. */
  depth?: number;
  /** Text names a chat or a socket. */
  deliver?: WebhookDestination | string;
  /** The admin's document that started it. */
  document?: string;
  /** What its source says of it. They become the session's metadata, and part of the result. */
  facts: Facts;
  /** What its source needs again later. */
  kept?: unknown;
}

export interface LaunchRow<Facts = Record<string, unknown>> extends Omit<
  Launch,
  'workflow_run_id' | 'created_at' | 'started_at' | 'ended_at'
> {
  tenant_id: string;
  owner: Owner;
  kind: 'occurrence' | 'agent_task' | 'hook_task' | 'workflow_run' | 'coding_task' | 'step';
  source: string;
  key: string;
  lane: string | null;
  parent_id: string | null;
  plan: Plan<Facts>;
  workflow: string | null;
  workflow_revision: number | null;
  claims: number;
  cancel_requested: boolean;
  /** Text from a SQL function, a Date from Prisma. */
  created_at: Date | string;
  started_at: Date | string | null;
  ended_at: Date | string | null;
}

export interface ClaimedLaunch extends LaunchRow {
  started_at: string;
  user: Pick<User, 'groups' | 'status'> | null;
}

export interface Ending {
  status: 'completed' | 'failed' | 'cancelled' | 'skipped' | 'missed';
  run_id?: string | null;
  output?: string | null;
  error?: Launch['error'];
}

export interface Progress {
  status: 'pending' | 'running' | 'waiting';
  run_id?: string | null;
  /** When to look again if nothing wakes it. At its deadline unless given. */
  again_ms?: number;
}

export function isEnding(state: Ending | Progress): state is Ending {
  return !['pending', 'running', 'waiting'].includes(state.status);
}

export interface LaunchDraft
  extends
    Pick<LaunchRow, 'owner' | 'kind' | 'source' | 'key' | 'plan'>,
    Partial<Pick<Ending, 'status' | 'error'>> {
  parent_id?: string;
  lane?: string;
  lane_limit?: number;
  refuse_when_full?: boolean;
  /** Whether the launches of its lane share a session. */
  continues?: boolean;
  delay_ms?: number;
}

/** The argument of `add_launch`. The session's id is chosen here, so that a repeated start finds that session. */
export type NewLaunch = LaunchDraft & {
  id: string;
  session_id?: string;
  session_key?: string;
  workflow?: string;
};

export function newLaunch(draft: LaunchDraft): NewLaunch {
  const { work, workspace } = draft.plan;
  const launch = { ...draft, id: newId('task') };
  if (work.type === 'workflow') return { ...launch, workflow: work.name };
  if (!('agent' in work)) return launch;
  const session_key = draft.continues
    ? sha256(JSON.stringify([draft.lane, work.agent, workspace]))
    : undefined;
  return { ...launch, session_id: newId('ses'), session_key };
}

export function toLaunch(row: LaunchRow<unknown>): Launch {
  const { id, status, run_id, output, error } = row;
  return {
    id,
    status,
    session_id: run_id && row.session_id,
    run_id,
    workflow_run_id: row.workflow && id,
    output,
    error,
    created_at: new Date(row.created_at).toISOString(),
    started_at: row.started_at && new Date(row.started_at).toISOString(),
    ended_at: row.ended_at && new Date(row.ended_at).toISOString(),
  };
}
