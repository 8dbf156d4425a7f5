import { Injectable } from '@nestjs/common';
import { featureOptions, notFound } from '@tenon/contracts';
import { z } from 'zod';
import type { Feature, Setup } from '../../loop/feature.ts';
import { standing } from '../../loop/history.ts';
import type { RunContext } from '../../loop/run.ts';
import { defineTool, type Tool } from '../../loop/tool.ts';
import { isJudged } from '../modes.ts';

export const recallToolName = 'recall_result';

const spec = {
  description: 'Read again, whole, an earlier result that was shortened or forgotten.',
  effect: 'read',
  input: z.object({ id: z.string().max(200) }),
} as const;

/** What a judge leaves out can be had back, so that its mistake costs a call and not the task. */
@Injectable()
export class Recall implements Feature {
  private readonly tool: Tool = {
    ...defineTool(recallToolName, spec, {
      async run({ input }, run) {
        const results = standing(run.history).events.filter((event) => event.type === 'tool.completed');
        const { output } =
          results.find(({ data }) => data.call_id === input.id)?.data ?? notFound('result', input.id);
        return { status: 'ok', output };
      },
    }),
    given: true,
  };

  beforeRun(run: RunContext, setup: Setup): void {
    const admits = isJudged(run, 'tool.admission') && featureOptions(run.agent, 'admission');
    const forgets = isJudged(run, 'context.forget') && featureOptions(run.agent, 'forgetting');
    if ((admits || forgets) && run.agent.tools.length > 0) setup.tools.push(this.tool);
  }
}
