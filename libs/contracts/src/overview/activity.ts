import { z } from 'zod';
import { allow } from '../caller.ts';
import { ById, Id, Name, Timestamp } from '../ids.ts';
import { Usage } from '../models.ts';
import { procedure } from '../procedure.ts';
import { PageQuery, pageSchema, route } from '../route.ts';
import { Run } from '../runs.ts';
import { UserId } from '../users.ts';

/** What admins and auditors may know of anybody's run: nothing that was said, passed to a tool or answered. */
export const RunActivity = z
  .object({
    id: z.string(),
    session_id: z.string(),
    agent: z.string(),
    user: z.string().nullable().describe('Who started it.'),
    group: z.string().nullable(),
    kind: Run.shape.kind,
    status: Run.shape.status,
    error_code: z.string().nullable(),
    usage: Usage,
    created_at: Timestamp,
    started_at: Timestamp.nullable(),
    ended_at: Timestamp.nullable(),
  })
  .meta({ id: 'RunActivity' });
export type RunActivity = z.infer<typeof RunActivity>;

export const TimelineRow = z
  .object({
    id: z.string(),
    type: z.string().describe('`model`, `tool`, `approval`, `subagent` or `decision`. More may come.'),
    name: z.string().describe('The model, the tool, the agent or the judge’s point.'),
    purpose: z.string().nullable().describe('Why a model was asked, other than for the answer.'),
    status: z.string().nullable().describe('Null while it is under way.'),
    started_at: Timestamp,
    ended_at: Timestamp.nullable(),
    usage: Usage.nullable(),
    run_id: z.string().optional().describe('A subagent’s own run.'),
    seqs: z.array(z.int()).describe('The session’s events that hold its content.'),
  })
  .meta({ id: 'TimelineRow' });
export type TimelineRow = z.infer<typeof TimelineRow>;

export const longestTimeline = 2000;

export const ActivityQuery = PageQuery.extend({
  status: Run.shape.status.optional(),
  agent: Name.optional(),
  user: UserId.optional(),
  session_id: Id.optional(),
});
export type ActivityQuery = z.infer<typeof ActivityQuery>;

const activity = { service: 'session', method: 'GET', roles: allow.tenant } as const;

export const listActivity = route({
  ...activity,
  name: 'listActivity',
  path: '/v1/activity',
  summary: 'List runs without their content, newest first; admins and auditors see those of all users',
  query: ActivityQuery,
  response: pageSchema(RunActivity),
});

export const getTimeline = route({
  ...activity,
  name: 'getTimeline',
  path: '/v1/activity/{id}',
  summary: 'Read a run’s model and tool calls, with their times and cost',
  params: ById,
  response: RunActivity.extend({
    timeline: z.array(TimelineRow).describe('By start. A model call appears once it has ended.'),
    truncated: z.boolean().describe(`There are more than these ${longestTimeline} rows.`),
  }),
});

export interface ModelCallsQuery {
  tenant: string;
  run: Pick<RunActivity, 'id' | 'created_at' | 'ended_at'>;
}

/** Every request to a provider, failed attempts too, up to one more than a timeline holds. */
export const listModelCalls = procedure<ModelCallsQuery, TimelineRow[]>('model-router', 'listModelCalls');
