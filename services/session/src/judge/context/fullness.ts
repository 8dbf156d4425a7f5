import { Injectable } from '@nestjs/common';
import { CompactionOptions, featureOptions } from '@tenon/contracts';
import { assumedWindow } from '../../context/compaction/budget.ts';
import { measure } from '../../context/compaction/measure.ts';
import { conversationOf, tokensOf } from '../../context/conversation.ts';
import { Windows } from '../../context/windows.ts';
import type { Setup } from '../../loop/feature.ts';
import type { RunContext } from '../../loop/run.ts';

@Injectable()
export class Fullness {
  constructor(private readonly windows: Windows) {}

  /** The highest of some per cents of its room that the conversation has passed since the last model call. */
  async passed(run: RunContext, setup: Setup, thresholds: number[]): Promise<number | undefined> {
    const { config, session, agent, signal } = run;
    const { context = assumedWindow } = await this.windows.of(
      config,
      session.model ?? agent.model ?? null,
      signal,
    );
    const { history, budget, used } = measure(
      run,
      setup,
      context,
      featureOptions(agent, 'compaction') ?? CompactionOptions.parse({}),
    );
    const messages = conversationOf(history, budget.caps);
    const before = tokensOf(
      messages.slice(
        0,
        Math.max(
          messages.findLastIndex(({ role }) => role === 'assistant'),
          0,
        ),
      ),
    );
    const passed = thresholds.filter(
      (percent) => before < (budget.room * percent) / 100 && (budget.room * percent) / 100 <= used,
    );
    return passed.length > 0 ? Math.max(...passed) : undefined;
  }
}
