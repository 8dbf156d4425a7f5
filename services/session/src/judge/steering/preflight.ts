import { Injectable } from '@nestjs/common';
import { featureOptions } from '@tenon/contracts';
import type { Feature } from '../../loop/feature.ts';
import { eventsOf } from '../../loop/history.ts';
import type { RunContext } from '../../loop/run.ts';
import { taskOf } from '../evidence.ts';
import { Judge } from '../judge.ts';
import { hasJudge } from '../modes.ts';
import { type Point, unsure } from '../point.ts';
import { nudge, nudgesOf } from './nudges.ts';

const hints = {
  question: 'This message asks for an answer, not for changes. Look if you need to, and change nothing.',
  unclear:
    'This request can be read in ways that lead to different work. Ask the user one short question first.',
  large:
    'This is work of many steps. Plan it, and list what must hold at the end, before you change anything.',
};

const preflight: Point<RunContext, keyof typeof hints> = {
  id: 'input.preflight',
  waitMs: 4000,
  ask: (run) => ({
    state: taskOf(run),
    questions: {
      kind: {
        type: 'choice',
        instructions: 'What is the user’s last request?',
        criteria: {
          question: 'A question about something, with no wish that it be changed.',
          unclear: 'Too ambiguous to start on, even with the earlier requests.',
          large: 'A clear task of many steps.',
          plain: 'A small, clear task, or conversation.',
        },
      },
    },
  }),
  decide(answers) {
    const kind = answers.choice<keyof typeof hints | 'plain'>('kind');
    return kind === 'plain' ? undefined : (kind ?? unsure);
  },
};

/** Gives the model one line on what kind of request it is about to start on. */
@Injectable()
export class Preflight implements Feature {
  constructor(private readonly judge: Judge) {}

  beforeModel(run: RunContext): Promise<void> | undefined {
    const options = hasJudge(run.config) && featureOptions(run.agent, 'preflight');
    // Nobody answers the question of a child, or of a run that nobody attends.
    if (!options || run.options.parent || run.options.unattended) return undefined;
    if (eventsOf(run, 'message.assistant').length > 0 || nudgesOf(run, 'preflight') > 0) return undefined;
    return this.judge
      .decide(run, preflight, run, options.wait_ms)
      .then((kind) => kind && nudge(run, 'preflight', hints[kind]));
  }
}
