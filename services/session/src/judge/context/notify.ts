import { Injectable } from '@nestjs/common';
import { type FeatureOptions, featureOptions, newId } from '@tenon/contracts';
import { log } from '@tenon/runtime';
import type { Feature, Setup } from '../../loop/feature.ts';
import { eventsOf } from '../../loop/history.ts';
import type { RunContext } from '../../loop/run.ts';
import { taskOf } from '../evidence.ts';
import { Judge } from '../judge.ts';
import { hasJudge, isJudged } from '../modes.ts';
import { type Point, unsure } from '../point.ts';
import { canGoOn, deedsOf, nudge, showDeeds } from '../steering/nudges.ts';
import { Fullness } from './fullness.ts';

const source = 'notify';

const routing: Point<{ run: RunContext; news: string }, 'now' | 'at_end'> = {
  id: 'notify.routing',
  waitMs: 3000,
  ask: ({ run, news }) => ({
    state: { ...taskOf(run), latest_calls: showDeeds(deedsOf(run).slice(-3)), news },
    questions: {
      when: {
        type: 'choice',
        instructions: 'When should the agent be told the news?',
        criteria: {
          now: 'It bears on the next step.',
          at_end: 'It can wait, and must be known before the agent finishes.',
          never: 'It changes nothing.',
        },
      },
    },
  }),
  decide(answers) {
    const when = answers.choice<'now' | 'at_end' | 'never'>('when');
    return when === 'never' ? undefined : (when ?? unsure);
  },
};

/** Decides when the model hears that a background command has ended, or that its context is filling. */
@Injectable()
export class Notify implements Feature {
  /** News that has been judged, and whether it waits for the end. Another worker would judge it again. */
  private readonly judged = new WeakMap<RunContext, Map<string, boolean>>();

  constructor(
    private readonly judge: Judge,
    private readonly fullness: Fullness,
  ) {}

  beforeModel(run: RunContext, setup: Setup): Promise<void> | undefined {
    const options = hasJudge(run.config) && featureOptions(run.agent, 'notify');
    if (!options) return undefined;
    // News is never worth a failed run.
    const routed = this.route(run, setup, options).catch((err: unknown) => log.debug({ err }, 'no news'));
    return isJudged(run, routing.id) ? routed : undefined;
  }

  beforeStop(run: RunContext): boolean {
    const judged = this.judged.get(run);
    const waiting = [...(judged ?? [])].filter(([, waits]) => waits).map(([news]) => news);
    if (waiting.length === 0 || !canGoOn(run)) return false;
    for (const news of waiting) judged?.set(news, false);
    nudge(run, source, waiting.join('\n'));
    return true;
  }

  private async route(run: RunContext, setup: Setup, options: FeatureOptions<'notify'>): Promise<void> {
    const judged = this.judged.get(run) ?? new Map<string, boolean>();
    this.judged.set(run, judged);
    const percent = await this.fullness.passed(run, setup, options.thresholds);
    const all = [
      ...(percent ? [`The conversation fills ${percent}% of its room, and will then be compacted.`] : []),
      ...(await endedCommands(run, setup)),
    ];
    const told = eventsOf(run, 'context.added').flatMap(({ data }) =>
      data.source === source ? [data.text] : [],
    );
    for (const news of all.filter((each) => !judged.has(each) && !told.some((text) => text.includes(each)))) {
      judged.set(news, false);
      const when = await this.judge.decide(run, routing, { run, news }, options.wait_ms);
      if (when === 'now') nudge(run, source, news);
      judged.set(news, when === 'at_end');
    }
  }
}

/** Of those that this run started. */
async function endedCommands(run: RunContext, { tools }: Setup): Promise<string[]> {
  const ids = deedsOf(run).flatMap(({ name, input, output }) =>
    name === 'exec' && input?.background ? (/^Started (\S+)\./.exec(output)?.[1] ?? []) : [],
  );
  const reader = ids.length > 0 && tools.find(({ definition }) => definition.name === 'read_background');
  const listed =
    reader && (await reader.run({ call_id: newId('call'), name: 'read_background', input: {} }, run));
  const lines = listed && 'output' in listed ? run.config.redact(listed.output).split('\n') : [];
  return lines
    .filter((line) => ids.includes(line.split(':')[0] ?? '') && !line.endsWith('Still running.'))
    .map((line) => `A background command has ended. ${line}`);
}
