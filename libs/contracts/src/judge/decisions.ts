import { z } from 'zod';
import { allow } from '../caller.ts';
import { Id, Timestamp } from '../ids.ts';
import { ModelRef } from '../providers.ts';
import { PageQuery, pageSchema, route } from '../route.ts';
import { Inquiry, JudgeAnswers } from './questions.ts';
import { AnswerStyle, JudgePoint } from './settings.ts';

export const FallbackReason = z.enum(['no_judge', 'shadow', 'unsure', 'late', 'malformed', 'failed']);
export type FallbackReason = z.infer<typeof FallbackReason>;

export const Judgement = z.object({
  answers: JudgeAnswers,
  model: z.string().describe('provider:model, or `service`.'),
  latency_ms: z.int(),
  cost_usd: z.number(),
});
export type Judgement = z.infer<typeof Judgement>;

export const JudgeDecision = z
  .object({
    id: z.string(),
    at: Timestamp,
    session_id: z.string(),
    run_id: z.string(),
    agent: z.string(),
    point: JudgePoint,
    mode: z.enum(['shadow', 'active']),
    source: z.enum(['judge', 'fallback']),
    reason: FallbackReason.nullable().describe('Why the fallback decided.'),
    outcome: z.unknown().describe('What was done. Null if nothing changed.'),
    judged: z.unknown().describe('What the judge’s answers called for.'),
    differs: z.boolean().describe('The judge called for something else than the fallback.'),
    answers: JudgeAnswers.nullable(),
    model: z.string().nullable(),
    latency_ms: z.int(),
    cost_usd: z.number(),
    error: z.string().nullable(),
    inquiry: Inquiry.nullable().describe('With `record_inquiries`, and only for the session’s owner.'),
  })
  .meta({ id: 'Decision' });
export type JudgeDecision = z.infer<typeof JudgeDecision>;

export const listDecisions = route({
  service: 'session',
  name: 'listDecisions',
  method: 'GET',
  path: '/v1/decisions',
  summary: 'List the judge’s decisions, newest first; an admin sees those of every user',
  roles: allow.users,
  query: PageQuery.extend({
    session_id: Id.optional(),
    run_id: Id.optional(),
    agent: z.string().max(200).optional(),
    point: JudgePoint.optional(),
    mode: JudgeDecision.shape.mode.optional(),
    differs: z.stringbool().optional(),
  }),
  response: pageSchema(JudgeDecision),
});

export const PointSummary = z.object({
  point: JudgePoint,
  mode: JudgeDecision.shape.mode,
  decisions: z.int(),
  differs: z.int(),
  unanswered: z.int().describe('Unsure, late, malformed or failed.'),
  mean_latency_ms: z.int(),
  cost_usd: z.number(),
});
export type PointSummary = z.infer<typeof PointSummary>;

export const summarizeDecisions = route({
  service: 'session',
  name: 'summarizeDecisions',
  method: 'GET',
  path: '/v1/decisions/summary',
  summary: 'For each point and mode: how often the judge changed, or would have changed, what the rules do',
  roles: allow.admins,
  query: z.object({ days: z.coerce.number().int().min(1).max(366).default(7) }),
  response: z.object({ data: z.array(PointSummary) }),
});

export const createJudgement = route({
  service: 'session',
  name: 'createJudgement',
  method: 'POST',
  path: '/v1/judgements',
  summary: 'Ask the judge, or a model that might become it, outside any run',
  roles: allow.admins,
  bodyBytes: 1024 * 1024,
  body: Inquiry.extend({ model: ModelRef.optional(), answers: AnswerStyle.optional() }).refine(
    ({ questions }) => Object.keys(questions).length >= 1 && Object.keys(questions).length <= 32,
    { error: 'Ask 1 to 32 questions', path: ['questions'] },
  ),
  response: Judgement,
});
