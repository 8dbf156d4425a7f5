import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import {
  cleanJson,
  type FallbackReason,
  type Inquiry,
  type JudgeAnswers,
  newId,
  TenonError,
} from '@tenon/contracts';
import { log, pause, toFailure } from '@tenon/runtime';
import type { TenantConfig } from '@tenon/tenancy';
import type { RunContext } from '../loop/run.ts';
import { redactJson } from '../permissions/redacted.ts';
import { DecisionsStore, type NewDecision } from './decisions.store.ts';
import { type Asking, Inquirer } from './inquirer.ts';
import { hasJudge, modeOf } from './modes.ts';
import { Answers, type Point, unsure } from './point.ts';

/** The part of a run that a decision needs. Work that outlives the run keeps this much. */
export type Judged = Pick<
  RunContext,
  'id' | 'session' | 'caller' | 'config' | 'agent' | 'options' | 'signal'
>;

/** What came of asking. Without a `reason`, `judged` is the judge's outcome. */
interface Hearing<Outcome> extends Pick<NewDecision, 'model' | 'cost_usd' | 'latency_ms'> {
  judged?: Outcome;
  reason?: FallbackReason;
  answers?: JudgeAnswers;
  error?: string;
}

/** Takes decisions at their points, and keeps the ledger of them. No failure of a judge fails a run. */
@Injectable()
export class Judge {
  constructor(
    private readonly inquirer: Inquirer,
    private readonly store: DecisionsStore,
  ) {}

  /** Waits only for an active judge, and no longer than `waitMs`. */
  async decide<Input, Outcome>(
    run: Judged,
    point: Point<Input, Outcome>,
    input: Input,
    waitMs: number = point.waitMs,
  ): Promise<Outcome | undefined> {
    const mode = modeOf(run, point.id);
    if (mode === 'off') return undefined;
    const fallback = point.fallback?.(input);
    const inquiry = hasJudge(run.config) ? redacted(run.config, point.ask(input)) : undefined;
    const asks = inquiry !== undefined && Object.keys(inquiry.questions).length > 0;
    if (!asks && fallback === undefined) return undefined;

    const entry = { id: newId('dec'), at: new Date().toISOString(), point: point.id, mode };
    const hearing: Promise<Hearing<Outcome>> = asks
      ? this.hear(run, inquiry, waitMs, (answers) => point.decide(answers, input))
      : Promise.resolve({ reason: 'no_judge', model: null, cost_usd: 0, latency_ms: 0 });
    const heard = mode === 'active' ? await within(waitMs, hearing, run.signal) : undefined;
    const outcome = heard && !heard.reason ? heard.judged : fallback;

    void hearing
      .then(({ reason, ...rest }) =>
        this.store.record(run, {
          ...entry,
          ...rest,
          outcome,
          reason: mode === 'active' && !heard ? 'late' : (reason ?? (mode === 'shadow' ? 'shadow' : null)),
          differs: !reason && !isDeepStrictEqual(rest.judged, fallback),
          inquiry: asks && run.config.settings.judge.record_inquiries ? inquiry : undefined,
        }),
      )
      .catch((err: unknown) => log.warn({ err, point: point.id }, 'could not record a decision'));
    return outcome;
  }

  private async hear<Outcome>(
    { id, session, caller, config, agent }: Judged,
    inquiry: Inquiry,
    waitMs: number,
    decide: (answers: Answers) => Outcome | undefined | typeof unsure,
  ): Promise<Hearing<Outcome>> {
    const started = performance.now();
    const asking: Asking = {
      caller,
      config,
      origin: { agent: agent.name, session_id: session.id, run_id: id },
      signal: AbortSignal.timeout(Math.max(waitMs, config.settings.judge.timeout_ms)),
      spent: { model: null, cost_usd: 0 },
    };
    const found = await this.inquirer
      .ask(asking, inquiry)
      .then((answers) => {
        const judged = decide(new Answers(answers));
        return judged === unsure ? { answers, reason: 'unsure' as const } : { answers, judged };
      })
      .catch((error: unknown) => failureOf(error, asking.signal));
    return { ...found, ...asking.spent, latency_ms: Math.round(performance.now() - started) };
  }
}

/** A provider's message can quote its request, so only Tenon's own words about a malformed answer are kept. */
function failureOf(error: unknown, deadline: AbortSignal): { reason: FallbackReason; error?: string } {
  if (deadline.aborted) return { reason: 'late' };
  if (error instanceof TenonError && error.details?.malformed)
    return { reason: 'malformed', error: error.message };
  return { reason: 'failed', error: toFailure(error).code };
}

/** Undefined if the time is up, or the signal aborts, first. The work goes on. */
export async function within<T>(ms: number, work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  const done = new AbortController();
  const timeUp = pause(ms, AbortSignal.any([signal, done.signal])).catch(() => {});
  return Promise.race([work, timeUp.then(() => undefined)]).finally(() => done.abort());
}

/** The judge may be another provider's, and has no business with the tenant's secrets. */
function redacted(config: TenantConfig, inquiry: Inquiry): Inquiry {
  return cleanJson(redactJson(config, inquiry));
}
