import { Injectable } from '@nestjs/common';
import { CompactionOptions, estimatePrompt, featureOptions, type Prompt, TenonError } from '@tenon/contracts';
import type { Feature, Setup } from '../../loop/feature.ts';
import { eventsOf, standing } from '../../loop/history.ts';
import type { Outcome, RunContext } from '../../loop/run.ts';
import { isTurn } from '../conversation.ts';
import { PromptFilesFeature } from '../prompts/prompt-files.ts';
import { Windows } from '../windows.ts';
import { assumedWindow, outputCap, usualDensity } from './budget.ts';
import { Compactor } from './compactor.ts';
import { type Measure, measure } from './measure.ts';

const mostOverflowsInARow = 3;

/** What a provider's refusals have shown during a run. */
interface Overflow {
  /** The window to assume from now on. */
  window: number;
  /** How many answers the run had then, and how many refusals have followed that answer. */
  step: number;
  count: number;
  mended: boolean;
}

/** Keeps every request within the model's window: before each step, after an overflow, and on request. */
@Injectable()
export class Compaction implements Feature {
  private readonly overflows = new WeakMap<RunContext, Overflow>();

  constructor(
    private readonly compactor: Compactor,
    private readonly windows: Windows,
    private readonly promptFiles: PromptFilesFeature,
  ) {}

  async beforeModel(run: RunContext, setup: Setup): Promise<void> {
    const options = featureOptions(run.agent, 'compaction');
    if (!options) return;
    const stated = await this.statedWindow(run);
    const overflow = this.overflows.get(run);
    const window = overflow?.window ?? stated ?? assumedWindow;

    let measured = measure(run, setup, window, options);
    const trigger = overflow?.mended === false ? 'overflow' : 'auto';
    if (overflow) overflow.mended = true;
    if (trigger === 'overflow' || measured.used > measured.budget.room) {
      await run.commit();
      await this.compactor.compact(run, setup, measure(run, setup, window, options), { ...options, trigger });
      await this.promptFiles.beforeModel(run, setup);
      const { density } = measured.circumstances;
      measured = measure(run, setup, window, options);
      measured.circumstances.density = density;
    }
    if (stated) refuseIfTooLarge(measured, stated);
    const maxOutput = stated || overflow ? outputCap(measured.circumstances, measured.used) : undefined;
    setup.fit = { caps: measured.budget.caps, maxOutput };
  }

  onModelError(run: RunContext, error: TenonError, prompt: Prompt): boolean {
    if (error.code !== 'context_overflow' || !featureOptions(run.agent, 'compaction')) return false;
    const step = eventsOf(run, 'message.assistant').filter(isTurn).length;
    const earlier = this.overflows.get(run);
    const count = earlier?.step === step ? earlier.count + 1 : 1;
    const [input, output] = [estimatePrompt(prompt) * usualDensity, prompt.max_output_tokens ?? 0];
    const canCut = standing(run.history).events.filter(isTurn).length > 1;
    if (count > mostOverflowsInARow || !(canCut || output > input)) return false;

    const window = Math.floor(Math.min(earlier?.window ?? Infinity, input + output) * 0.6);
    this.overflows.set(run, { window, step, count, mended: false });
    return true;
  }

  /** A compaction on request is a run, so it has the session to itself and survives a crash. */
  async perform(run: RunContext, setup: Setup): Promise<Outcome | undefined> {
    if (run.kind !== 'compaction') return undefined;
    const options = featureOptions(run.agent, 'compaction') ?? CompactionOptions.parse({});
    const asked = eventsOf(run, 'context.compacting')[0]?.data.instructions;
    const instructions = [options.instructions, asked].filter(Boolean).join('\n');
    const window = (await this.statedWindow(run)) ?? assumedWindow;

    await run.commit();
    const compacted =
      eventsOf(run, 'context.compacted')[0]?.data ??
      (await this.compactor.compact(run, setup, measure(run, setup, window, options), {
        ...options,
        instructions,
        trigger: 'manual',
      }));
    return { status: 'completed', output: compacted?.summary ?? '', output_json: compacted ?? null };
  }

  private async statedWindow({ config, session, agent, signal }: RunContext): Promise<number | undefined> {
    return (await this.windows.of(config, session.model ?? agent.model ?? null, signal)).context;
  }
}

/** What is left after compacting is the user's message and the agent's own prompt. Neither is ours to shorten. */
function refuseIfTooLarge({ circumstances: { fixed }, used }: Measure, window: number): void {
  if (fixed + used <= window * 0.95) return;
  throw new TenonError(
    'context_overflow',
    `The model takes ${window} tokens, but the latest message needs about ${used}, and the agent's instructions and tools about ${fixed}. Send less at once, give the agent fewer tools, or choose a larger model.`,
  );
}
