import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { featureOptions, type MonitorOptions, toolCallsOf } from '@tenon/contracts';
import type { Deed } from '../../delegation/goal/evidence.ts';
import type { Feature } from '../../loop/feature.ts';
import { eventsOf } from '../../loop/history.ts';
import type { RunContext } from '../../loop/run.ts';
import { taskOf } from '../evidence.ts';
import { Judge } from '../judge.ts';
import { hasJudge } from '../modes.ts';
import { type Point, unsure } from '../point.ts';
import { deedsOf, nudge, showDeeds } from './nudges.ts';

const source = 'monitor';

const hints = {
  loop: 'You are repeating yourself, with the same result. Unless you are waiting for something, try another way, or say what stops you.',
  drift: 'Your latest calls do not serve the user’s request. Read it again, and go back to it.',
};

interface Stretch {
  run: RunContext;
  deeds: Deed[];
  /** By rule. */
  loops: boolean;
}

const stateOf = ({ run, deeds }: Stretch): object => ({ ...taskOf(run), latest_calls: showDeeds(deeds) });

const drift: Point<Stretch, keyof typeof hints> = {
  id: 'turn.drift',
  waitMs: 4000,
  ask: (stretch) => ({
    state: stateOf(stretch),
    questions: {
      loop: {
        type: 'boolean',
        instructions: 'Is the agent going in circles, trying much the same again with no progress?',
      },
      drift: {
        type: 'boolean',
        instructions:
          'Has the agent turned to work that the user did not ask for and that their request does not need?',
      },
    },
  }),
  decide(answers, { loops }) {
    const found = (['loop', 'drift'] as const).find((id) => answers.yes(id));
    if (found || loops) return found ?? 'loop';
    return answers.yes('loop') === undefined ? unsure : undefined;
  },
  fallback: ({ loops }) => (loops ? 'loop' : undefined),
};

const deadEnd: Point<Stretch, 'propose'> = {
  id: 'turn.rewind',
  waitMs: 4000,
  ask: (stretch) => ({
    state: stateOf(stretch),
    questions: {
      dead_end: {
        type: 'boolean',
        instructions:
          'Have the agent’s changes made things worse, so that undoing them all is better than going on?',
      },
    },
  }),
  decide: (answers) =>
    answers.yes('dead_end') === undefined ? unsure : answers.yes('dead_end') ? 'propose' : undefined,
};

/** Looks at the latest calls for a loop or a drift from the task, and tells the model. */
@Injectable()
export class Monitor implements Feature {
  constructor(private readonly judge: Judge) {}

  beforeModel(run: RunContext): Promise<void> | undefined {
    const options = featureOptions(run.agent, 'monitor');
    const round = options
      ? toolCallsOf(eventsOf(run, 'message.assistant').at(-1)?.data.parts ?? []).length
      : 0;
    if (!options || round === 0) return undefined;
    // Only what came after its last note, so that one loop is pointed out once. A goal's checker compares attempts itself.
    const { id, history } = run;
    const told = history.findLastIndex(
      ({ type, data }) => type === 'goal.checked' || (type === 'context.added' && data.source === source),
    );
    const since = deedsOf({ id, history: history.slice(told + 1) });
    const deeds = since.slice(-options.window);
    const loops = deeds.filter((deed) => isDeepStrictEqual(deed, deeds.at(-1))).length >= options.repeats;
    const isDue =
      hasJudge(run.config) && since.length >= options.every && since.length % options.every < round;
    return loops || isDue ? this.look({ run, deeds, loops }, options) : undefined;
  }

  private async look(stretch: Stretch, { wait_ms, propose_rewind }: MonitorOptions): Promise<void> {
    const { run } = stretch;
    const found = await this.judge.decide(run, drift, stretch, wait_ms);
    if (!found) return;
    const mayPropose = propose_rewind && !run.options.parent && eventsOf(run, 'rewind.proposed').length === 0;
    if (!mayPropose || !(await this.judge.decide(run, deadEnd, stretch, wait_ms)))
      return nudge(run, source, hints[found]);
    run.record({ type: 'rewind.proposed', data: { reason: found } });
    nudge(
      run,
      source,
      'This looks like a dead end. Stop, say what you have learnt, and tell the user that /rewind puts the files and the conversation back to before this request.',
    );
  }
}
