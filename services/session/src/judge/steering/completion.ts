import { Injectable } from '@nestjs/common';
import { featureOptions, type ModelAnswer, textOf } from '@tenon/contracts';
import { frameOf } from '../../delegation/frame/frame.ts';
import { type Deed, shortfallsOf } from '../../delegation/goal/evidence.ts';
import type { Feature } from '../../loop/feature.ts';
import type { RunContext } from '../../loop/run.ts';
import { taskOf } from '../evidence.ts';
import { Judge } from '../judge.ts';
import { hasJudge } from '../modes.ts';
import { type Point, unsure } from '../point.ts';
import { canGoOn, deedsOf, nudge, nudgesOf, showDeeds } from './nudges.ts';

const completion: Point<{ run: RunContext; deeds: Deed[]; claim: string }, 'verify'> = {
  id: 'turn.completion',
  waitMs: 3000,
  ask: ({ run, deeds, claim }) => ({
    state: { ...taskOf(run), latest_calls: showDeeds(deeds.slice(-10)), last_message: claim.slice(-4000) },
    questions: {
      claims: {
        type: 'boolean',
        instructions: 'Does the last message say that the work is done, or that it works?',
      },
      unproven: {
        type: 'boolean',
        instructions:
          'Did the agent change something that calls for a check, with no later call that shows it to work?',
      },
    },
  }),
  decide(answers) {
    const verdicts = [answers.yes('claims'), answers.yes('unproven')];
    if (verdicts.includes(false)) return undefined;
    return verdicts.includes(undefined) ? unsure : 'verify';
  },
};

/** Once a run, sends back an agent that says it is done and has not checked. A goal has a checker of its own. */
@Injectable()
export class Completion implements Feature {
  constructor(private readonly judge: Judge) {}

  beforeStop(run: RunContext, answer: ModelAnswer): Promise<boolean> | undefined {
    const options =
      hasJudge(run.config) && !run.options.frame?.goal && featureOptions(run.agent, 'completion');
    const deeds = options && nudgesOf(run, 'completion') === 0 ? deedsOf(run) : [];
    if (!options || deeds.length === 0 || !canGoOn(run)) return undefined;
    const claim = textOf(answer.parts);
    return this.judge.decide(run, completion, { run, deeds, claim }, options.wait_ms).then((outcome) => {
      if (!outcome) return false;
      const shortfalls = shortfallsOf(frameOf(run.history), deeds, run.agent.tools);
      const advice = 'Nothing shows yet that this works. Check it now, or say plainly that it is unchecked.';
      nudge(run, 'completion', [advice, ...shortfalls].join(' '));
      return true;
    });
  }
}
