import { type FeatureOptions, featureOptions, messageOf } from '@tenon/contracts';
import { log } from '@tenon/runtime';
import type { RunContext } from '../../loop/run.ts';
import type { Judged } from '../judge.ts';
import { hasJudge } from '../modes.ts';

export type LessonsOptions = FeatureOptions<'lessons'>;

/** Undefined where lessons play no part. They have no rules of their own, so that is wherever there is no judge. */
export function lessonsOptions(run: RunContext): LessonsOptions | undefined {
  return hasJudge(run.config) && run.kind === 'agent' ? featureOptions(run.agent, 'lessons') : undefined;
}

/** No run waits for a point that follows a turn, so it has as long as any answer is listened for. */
export function waitAfterTurn({ config }: Judged, { wait_ms }: LessonsOptions): number {
  return Math.max(wait_ms, config.settings.judge.timeout_ms);
}

/** Starts work that the run neither waits for nor fails by, and that goes on after it has ended. */
export function aside(run: Judged, work: (run: Judged) => Promise<unknown>): void {
  const { id, session, caller, config, agent, options } = run;
  work({ id, session, caller, config, agent, options, signal: AbortSignal.timeout(600_000) }).catch(
    (error: unknown) => log.warn({ run: id, cause: messageOf(error) }, 'gave up work on a lesson'),
  );
}
