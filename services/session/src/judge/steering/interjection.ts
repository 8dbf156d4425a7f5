import { Injectable } from '@nestjs/common';
import { featureOptions } from '@tenon/contracts';
import type { Feature } from '../../loop/feature.ts';
import type { RunContext } from '../../loop/run.ts';
import { taskOf } from '../evidence.ts';
import { Judge } from '../judge.ts';
import { hasJudge } from '../modes.ts';
import { type Point, unsure } from '../point.ts';
import { deedsOf, nudge, showDeeds } from './nudges.ts';

const hints = {
  stop: 'The user wants the work stopped. Make no more calls, and say briefly where it stands.',
  replace: 'The last message replaces the earlier request. Drop what you were doing.',
  correct:
    'The last message corrects the work under way. Follow it from here on, and mend what goes against it.',
  later: 'The last message is something else. Finish the work under way first, and then turn to it.',
};

const interjection: Point<RunContext, keyof typeof hints> = {
  id: 'input.interjection',
  waitMs: 1500,
  ask: (run) => ({
    state: { ...taskOf(run), latest_calls: showDeeds(deedsOf(run).slice(-3)) },
    questions: {
      intent: {
        type: 'choice',
        instructions:
          'The last request came while the agent was at work on the one before. What does it want?',
        criteria: {
          stop: 'That the work stops.',
          replace: 'Other work instead.',
          correct: 'The same work, done differently.',
          later: 'Something further, which can wait.',
        },
      },
    },
  }),
  decide: (answers) => answers.choice<keyof typeof hints>('intent') ?? unsure,
};

/** Tells the model what a message that steers its run means for the work under way. */
@Injectable()
export class Interjection implements Feature {
  constructor(private readonly judge: Judge) {}

  beforeModel(run: RunContext): Promise<void> | undefined {
    const options = hasJudge(run.config) && featureOptions(run.agent, 'interjection');
    if (!options || !wasJustSteered(run)) return undefined;
    return this.judge
      .decide(run, interjection, run, options.wait_ms)
      .then((intent) => intent && nudge(run, 'interjection', hints[intent]));
  }
}

function wasJustSteered({ id, history }: RunContext): boolean {
  const events = history.filter(({ run_id }) => run_id === id);
  const said = events.findLastIndex(({ type }) => type === 'message.user');
  const answered = events.findLastIndex(({ type }) => type === 'message.assistant');
  const isTold = events
    .slice(said)
    .some(({ type, data }) => type === 'context.added' && data.source === 'interjection');
  return answered !== -1 && said > answered && !isTold;
}
