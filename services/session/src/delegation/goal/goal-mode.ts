import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import {
  cleanText,
  featureOptions,
  type GoalCheck,
  type GoalOptions,
  type GoalStop,
  type ModelAnswer,
  TenonError,
  textOf,
} from '@tenon/contracts';
import type { Feature } from '../../loop/feature.ts';
import { eventsOf } from '../../loop/history.ts';
import type { RunContext } from '../../loop/run.ts';
import { frameOf } from '../frame/frame.ts';
import { askChecker } from './checker.ts';
import { attemptsOf, deedsToward, shortfallsOf } from './evidence.ts';

/** Keeps a run with a `goal` going until that is met, or a limit is reached. All its counts come from the history. */
@Injectable()
export class GoalMode implements Feature {
  beforeModel(run: RunContext): undefined {
    const goal = run.options.frame?.goal;
    if (!goal) return;
    const { max_minutes } = optionsOf(run);
    const [started] = eventsOf(run, 'goal.started');
    if (!started) {
      const deadline = new Date(Date.now() + max_minutes * 60_000).toISOString();
      run.record({ type: 'goal.started', data: { goal, deadline } });
    } else if (Date.parse(started.data.deadline) <= Date.now()) {
      stop(run, 'time', `its ${max_minutes} minutes are over`);
    }
  }

  beforeStop(run: RunContext, answer: ModelAnswer): Promise<boolean> | undefined {
    return run.options.frame?.goal ? check(run, textOf(answer.parts)) : undefined;
  }
}

function optionsOf({ agent }: RunContext): GoalOptions {
  const options = featureOptions(agent, 'goal');
  if (options) return options;
  throw new TenonError('invalid_request', `goal: the agent "${agent.name}" has features.goal turned off.`);
}

/** True if the run should go on. The answer is stored with its check, so a crash cannot leave it unchecked. */
async function check(run: RunContext, claim: string): Promise<boolean> {
  const options = optionsOf(run);
  const [frame, attempts] = [frameOf(run.history), attemptsOf(run)];
  const shortfalls = shortfallsOf(frame, deedsToward(frame.goal, run.history), run.agent.tools);
  const answered = await askChecker(run, { frame, attempts, claim }, options);
  if (typeof answered === 'string' && shortfalls.length === 0)
    stop(run, 'unchecked', `the checker failed (${answered})`);
  const verdict = typeof answered === 'string' ? undefined : answered;

  const met = verdict?.met === true && shortfalls.length === 0;
  const overruled = verdict?.met === true && !met;
  const idle = attempts.at(-1)?.length === 0;
  const repeated = !idle && isDeepStrictEqual(attempts.at(-1), attempts.at(-2));
  const stalled = !met && (repeated || verdict?.progress === false);
  const reason = cleanText([...shortfalls, overruled ? '' : verdict?.reason].filter(Boolean).join(' '));
  run.record({ type: 'goal.checked', data: { met, reason, idle, stalled } });
  if (met) return false;

  stopAtLimits(run, options);
  const advice = [
    `The goal is not met yet. ${reason}`,
    !overruled && verdict?.next && `Next: ${verdict.next}`,
    stalled && 'Your last attempt got no further than before. Try another way.',
  ];
  const text = cleanText(advice.filter(Boolean).join('\n'));
  run.record({ type: 'context.added', data: { source: 'goal', text } });
  return true;
}

function stopAtLimits(run: RunContext, { idle_limit, stall_limit, max_continuations }: GoalOptions): void {
  const checks = eventsOf(run, 'goal.checked').map(({ data }) => data);
  const inARow = (flag: keyof GoalCheck): number =>
    checks.length - 1 - checks.findLastIndex((each) => !each[flag]);
  if (inARow('idle') >= idle_limit) stop(run, 'idle', `${idle_limit} attempts in a row used no tool`);
  if (inARow('stalled') >= stall_limit)
    stop(run, 'stalled', `${stall_limit} attempts in a row made no progress`);
  if (checks.length > max_continuations)
    stop(run, 'continuations', `its ${max_continuations} continuations are used up`);
}

function stop(run: RunContext, reason: GoalStop, why: string): never {
  const found = eventsOf(run, 'goal.checked').at(-1)?.data.reason ?? '';
  const message = `The run stopped short of its goal: ${why}. ${found}`.trim();
  throw new TenonError('goal_not_met', message, { reason });
}
