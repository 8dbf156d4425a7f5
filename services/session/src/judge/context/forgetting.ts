import { Injectable } from '@nestjs/common';
import { type EventData, type FeatureOptions, featureOptions, textOf, truncate } from '@tenon/contracts';
import type { Feature, Setup } from '../../loop/feature.ts';
import { standing } from '../../loop/history.ts';
import type { RunContext } from '../../loop/run.ts';
import { taskOf } from '../evidence.ts';
import { Judge } from '../judge.ts';
import { hasJudge } from '../modes.ts';
import type { Point } from '../point.ts';
import { Fullness } from './fullness.ts';

type Result = EventData<'tool.completed'>;

/** The ids of the calls whose results are no longer needed. */
const forgetting: Point<{ run: RunContext; results: Result[] }, string[]> = {
  id: 'context.forget',
  waitMs: 4000,
  ask: ({ run, results }) => ({
    state: {
      ...taskOf(run),
      agent_last_said: truncate(
        textOf(run.history.findLast((event) => event.type === 'message.assistant')?.data.parts ?? []),
        1000,
      ),
    },
    questions: Object.fromEntries(
      results.map(({ call_id, name, output }) => [
        call_id,
        {
          type: 'boolean',
          subject: `${name}: ${truncate(output, 1500)}`,
          instructions: 'Will the agent need this earlier result again for what is left to do?',
        },
      ]),
    ),
  }),
  decide(answers, { results }) {
    const stale = results.map(({ call_id }) => call_id).filter((id) => answers.yes(id) === false);
    return stale.length > 0 ? stale : undefined;
  },
};

/** Replaces old results with a note. That changes the prefix and starts an epoch, so it is done only at a few thresholds. */
@Injectable()
export class Forgetting implements Feature {
  constructor(
    private readonly judge: Judge,
    private readonly fullness: Fullness,
  ) {}

  beforeModel(run: RunContext, setup: Setup): Promise<void> | undefined {
    const options = hasJudge(run.config) && featureOptions(run.agent, 'forgetting');
    const results = options ? oldResults(run, options) : [];
    return options && results.length > 0 ? this.forget(run, setup, results, options) : undefined;
  }

  private async forget(
    run: RunContext,
    setup: Setup,
    results: Result[],
    options: FeatureOptions<'forgetting'>,
  ): Promise<void> {
    if (!(await this.fullness.passed(run, setup, options.thresholds))) return;
    const call_ids = await this.judge.decide(run, forgetting, { run, results }, options.wait_ms);
    if (!call_ids) return;
    run.record({ type: 'context.forgotten', data: { call_ids } });
    // The epoch is named by this event's number.
    await run.commit();
  }
}

function oldResults(
  run: RunContext,
  { min_age, min_chars, max_per_batch }: FeatureOptions<'forgetting'>,
): Result[] {
  const { events } = standing(run.history);
  const gone = new Set(
    events.flatMap((event) => (event.type === 'context.forgotten' ? event.data.call_ids : [])),
  );
  const answers = events.flatMap(({ type }, index) => (type === 'message.assistant' ? [index] : []));
  return events
    .slice(0, answers.at(-min_age) ?? 0)
    .flatMap((event) => (event.type === 'tool.completed' ? [event.data] : []))
    .filter(({ call_id, output }) => output.length >= min_chars && !gone.has(call_id))
    .slice(0, max_per_batch);
}
