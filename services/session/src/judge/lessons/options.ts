import { type FeatureOptions, featureOptions } from '@tenon/contracts';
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
