import {
  describeOwner,
  durationMs,
  type Occurrence,
  type Owner,
  type Schedule,
  type ScheduleSpec,
} from '@tenon/contracts';
import { type Actor, type LaunchDraft, type LaunchRow, toLaunch, type Work } from '../launches/launch.ts';
import { toleranceMs } from './firing.ts';
import { instantsFrom, nextAfter } from './timing.ts';

export interface ScheduleRow {
  owner: Owner;
  name: string;
  id: string;
  revision: number;
  spec: ScheduleSpec;
  actor: Actor;
  built_in: boolean;
  /** Text from a SQL function, a Date from Prisma. */
  next_at: Date | string | null;
  failures: number;
  paused_reason: string | null;
  updated_at: Date | string;
}

export type OccurrenceFacts = { schedule: string; planned_at: string; manual: boolean };

/** With `overlap: queue`, more than this many behind the running one are skipped. */
const mostQueued = 10;

/** The instant that a schedule waits for. SQL, which cannot read cron, leaves the epoch to have it worked out. */
export function dueOf({ spec, next_at, updated_at }: ScheduleRow): number | undefined {
  if (next_at === null) return undefined;
  return new Date(next_at).getTime() || nextAfter(spec, new Date(updated_at).getTime());
}

export function toSchedule(row: ScheduleRow): Schedule {
  const { name, revision, spec, built_in, failures, paused_reason } = row;
  const { user, group } = describeOwner(row.owner);
  const due = dueOf(row);
  return {
    name,
    ...spec,
    revision,
    scope: group ? 'group' : user ? 'user' : 'team',
    group,
    runs_as: row.actor.user,
    built_in,
    next_runs: instantsFrom(spec, due, 3).map((instant) => new Date(instant).toISOString()),
    overdue: due !== undefined && due < Date.now() - toleranceMs,
    failures,
    paused_reason,
    updated_at: new Date(row.updated_at).toISOString(),
  };
}

function workOf({ built_in, spec: { workflow, agent = 'default', input } }: ScheduleRow): Work {
  if (built_in) return { type: 'memory_archive' };
  if (typeof input === 'string') return { type: 'agent', agent, input };
  return { type: 'workflow', name: workflow ?? '', input: input ?? {} };
}

/** `manualKey` marks an occurrence that someone asked for. The others are told apart by their instant. */
export function draftOccurrence(row: ScheduleRow, at: number, manualKey?: string): LaunchDraft {
  const { id, owner, name, actor, spec } = row;
  const planned_at = new Date(at).toISOString();
  return {
    kind: 'occurrence',
    owner,
    source: id,
    key: manualKey === undefined ? planned_at : `manual ${manualKey}`,
    lane: id,
    lane_limit: spec.overlap === 'queue' || manualKey !== undefined ? 1 + mostQueued : 1,
    continues: spec.session === 'continue',
    plan: {
      actor,
      work: workOf(row),
      title: `Schedule ${name}`,
      workspace: spec.workspace,
      options: { unattended: spec.approvals === 'deny' },
      deadline_ms: durationMs(spec.deadline),
      deliver: spec.deliver,
      facts: { schedule: name, planned_at, manual: manualKey !== undefined } satisfies OccurrenceFacts,
    },
  };
}

export function toOccurrence(row: LaunchRow<OccurrenceFacts>): Occurrence {
  const { planned_at, manual } = row.plan.facts;
  return { planned_at, manual, ...toLaunch(row) };
}
