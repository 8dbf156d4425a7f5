import { Injectable } from '@nestjs/common';
import { featureOptions, judgeItemsTool, TenonError, truncate } from '@tenon/contracts';
import type { Feature, Setup } from '../../loop/feature.ts';
import type { RunContext } from '../../loop/run.ts';
import { defineTool } from '../../loop/tool.ts';
import { Judge } from '../judge.ts';
import { isJudged } from '../modes.ts';
import type { Point } from '../point.ts';

const judgeItems: Point<{ question: string; items: string[] }, number[]> = {
  id: 'judge.items',
  waitMs: 30_000,
  ask: ({ question, items }) => ({
    state: { question },
    questions: Object.fromEntries(
      items.map((subject, index) => [
        index,
        { type: 'boolean', subject, instructions: 'Answer the state’s question for this subject.' },
      ]),
    ),
  }),
  decide: (answers, { items }) => items.map((_, index) => answers.number(String(index))),
};

/** Offered only where the judge's answers count, since it has nothing else to give. */
@Injectable()
export class JudgeItems implements Feature {
  private readonly tool = defineTool('judge_items', judgeItemsTool, {
    run: async ({ input }, run) => {
      const { max_items = 0, wait_ms } = featureOptions(run.agent, 'judge_items') ?? {};
      if (input.items.length > max_items)
        throw new TenonError('invalid_request', `items: send ${max_items} at most.`);
      const shares = await this.judge.decide(run, judgeItems, input, wait_ms);
      if (!shares)
        return { status: 'error', output: 'The judge gave no usable answer. Judge the items yourself.' };
      const lines = input.items.map(
        (item, index) =>
          `${index + 1}. ${shares[index]?.toFixed(2)} ${truncate(item, 60).replaceAll('\n', ' ')}`,
      );
      return { status: 'ok', output: lines.join('\n') };
    },
  });

  constructor(private readonly judge: Judge) {}

  beforeRun(run: RunContext, setup: Setup): void {
    if (isJudged(run, 'judge.items') && featureOptions(run.agent, 'judge_items')) setup.tools.push(this.tool);
  }
}
