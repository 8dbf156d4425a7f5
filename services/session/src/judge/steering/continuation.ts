import { Injectable } from '@nestjs/common';
import { featureOptions, type ModelAnswer, textOf } from '@tenon/contracts';
import type { Feature } from '../../loop/feature.ts';
import type { RunContext } from '../../loop/run.ts';
import { taskOf } from '../evidence.ts';
import { Judge } from '../judge.ts';
import { hasJudge } from '../modes.ts';
import { type Point, unsure } from '../point.ts';
import { canGoOn, nudge, nudgesOf } from './nudges.ts';

const continuation: Point<{ run: RunContext; said: string }, 'continue'> = {
  id: 'turn.continue',
  waitMs: 3000,
  ask: ({ run, said }) => ({
    state: { ...taskOf(run), last_message: said.slice(-2000) },
    questions: {
      halfway: {
        type: 'boolean',
        instructions:
          'Does the last message end by announcing a step that the agent will now take, without asking the user anything?',
      },
    },
  }),
  decide(answers) {
    const halfway = answers.yes('halfway');
    if (halfway === undefined) return unsure;
    return halfway ? 'continue' : undefined;
  },
};

/** Has an agent go on that said what it would do next, and then stopped. */
@Injectable()
export class Continuation implements Feature {
  constructor(private readonly judge: Judge) {}

  beforeStop(run: RunContext, answer: ModelAnswer): Promise<boolean> | undefined {
    const options =
      hasJudge(run.config) && !run.options.frame?.goal && featureOptions(run.agent, 'continuation');
    if (!options || nudgesOf(run, 'continuation') >= options.max_nudges || !canGoOn(run)) return undefined;
    const said = textOf(answer.parts);
    return this.judge.decide(run, continuation, { run, said }, options.wait_ms).then((outcome) => {
      if (outcome) nudge(run, 'continuation', 'You said what you would do next, and stopped. Do it now.');
      return outcome !== undefined;
    });
  }
}
