import { Injectable } from '@nestjs/common';
import { estimateTokens, featureOptions, truncate } from '@tenon/contracts';
import type { Budget } from '../../context/compaction/budget.ts';
import { clip } from '../../context/compaction/clip.ts';
import type { Summary } from '../../context/compaction/summarize.ts';
import type { RunContext } from '../../loop/run.ts';
import { taskOf } from '../evidence.ts';
import { Judge } from '../judge.ts';
import type { Point } from '../point.ts';

/** With the latest rounds and the request, this leaves a quarter of the room free. */
const shareOfRoom = 0.35;

/** The places of the passages that are worth keeping whole, the best first. */
const keeping: Point<{ run: RunContext; passages: string[]; long: number[]; threshold: number }, number[]> = {
  id: 'context.compact',
  waitMs: 15_000,
  ask: ({ run, passages, long }) => ({
    state: taskOf(run),
    questions: Object.fromEntries(
      long.map((index) => [
        index,
        {
          type: 'boolean',
          subject: truncate(passages[index] ?? '', 2000),
          instructions: 'Will the agent need this passage of the conversation, word for word?',
        },
      ]),
    ),
  }),
  decide: (answers, { long, threshold }) =>
    long
      .filter((index) => answers.number(String(index)) >= threshold)
      .toSorted((a, b) => answers.number(String(b)) - answers.number(String(a))),
};

/** Compacts by keeping passages as they were, where a summary would put them in other words. */
@Injectable()
export class VerbatimCompaction {
  constructor(private readonly judge: Judge) {}

  /** Undefined if a summary must do: the judge has not chosen, or even the shortest form does not fit. */
  async of(run: RunContext, passages: string[], budget: Budget): Promise<Summary | undefined> {
    const options = featureOptions(run.agent, 'verbatim_compaction');
    if (!options) return undefined;
    const isLong = (passage: string): boolean =>
      passage.length >= options.min_chars && !passage.startsWith('User: ');
    const kept = passages.map((passage) =>
      isLong(passage) ? `${truncate(passage, options.head_chars)} […]` : passage,
    );
    const room = Math.floor(budget.room * shareOfRoom);
    let free = room - estimateTokens(kept.join('\n'));
    if (free < 0) return undefined;

    const long = [...passages.keys()]
      .filter((index) => isLong(passages[index] ?? ''))
      .slice(-options.max_judged);
    const best = await this.judge.decide(
      run,
      keeping,
      { run, passages, long, threshold: options.keep_threshold },
      options.wait_ms,
    );
    if (!best) return undefined;
    for (const index of best) {
      const more = estimateTokens(passages[index] ?? '') - estimateTokens(kept[index] ?? '');
      if (more > free) continue;
      free -= more;
      kept[index] = passages[index] ?? '';
    }
    return { summary: clip(kept.join('\n'), room), method: 'verbatim' };
  }
}
