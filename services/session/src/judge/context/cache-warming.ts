import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  callModel,
  featureOptions,
  type ModelAnswer,
  type ModelRequest,
  type Scope,
  textOf,
} from '@tenon/contracts';
import { log } from '@tenon/runtime';
import { LRUCache } from 'lru-cache';
import type { Feature, Setup } from '../../loop/feature.ts';
import { eventsOf } from '../../loop/history.ts';
import { buildPrompt } from '../../loop/prompt.ts';
import type { RunContext } from '../../loop/run.ts';
import { RunsStore } from '../../runs/runs.store.ts';
import { aside } from '../aside.ts';
import { taskOf } from '../evidence.ts';
import { Judge } from '../judge.ts';
import { hasJudge } from '../modes.ts';
import { type Point, unsure } from '../point.ts';

const warming: Point<{ run: RunContext; said: string }, 'warm'> = {
  id: 'cache.warming',
  waitMs: 10_000,
  ask: ({ run, said }) => ({
    state: { ...taskOf(run), last_message: said.slice(-2000) },
    questions: {
      returns: { type: 'boolean', instructions: 'Is the user likely to write again within ten minutes?' },
    },
  }),
  decide(answers) {
    const returns = answers.yes('returns');
    if (returns === undefined) return unsure;
    return returns ? 'warm' : undefined;
  },
};

/**
 * Sends a session's last request once more, for one token, just before the provider would drop it from
 * its cache. It is kept in this process alone: losing it costs no more than a cold cache.
 */
@Injectable()
export class CacheWarming implements Feature, OnModuleDestroy {
  private readonly setups = new WeakMap<RunContext, Setup>();
  /** By session, and bounded by the tokens of the requests that they hold. */
  private readonly timers = new LRUCache<string, NodeJS.Timeout>({
    maxSize: 16_000_000,
    dispose: (timer) => clearTimeout(timer),
  });

  constructor(
    private readonly judge: Judge,
    private readonly runs: RunsStore,
    private readonly bus: Bus,
  ) {}

  onModuleDestroy(): void {
    this.timers.clear();
  }

  beforeModel(run: RunContext, setup: Setup): undefined {
    if (hasJudge(run.config)) this.setups.set(run, setup);
  }

  beforeStop(run: RunContext, { usage, model, parts }: ModelAnswer): undefined {
    const [setup, options] = [this.setups.get(run), featureOptions(run.agent, 'cache_warming')];
    const size = usage.cache_read_tokens + usage.cache_write_tokens;
    if (
      !setup ||
      !options ||
      size < options.min_tokens ||
      run.options.parent ||
      run.options.unattended ||
      thinks(run)
    )
      return;
    const prompt = buildPrompt(run, setup);
    const request: ModelRequest = {
      caller: run.caller,
      model,
      prompt: {
        ...prompt,
        messages: prompt.messages.slice(
          0,
          prompt.messages.findLastIndex(({ role }) => role === 'assistant'),
        ),
        max_output_tokens: 1,
      },
      origin: { agent: run.agent.name, session_id: run.session.id, run_id: run.id, purpose: 'cache_warming' },
      quiet: true,
    };
    const { scope, session } = run;
    aside(run, async (ended) => {
      const outcome = await this.judge.decide(ended, warming, { run, said: textOf(parts) }, options.wait_ms);
      if (outcome) this.schedule(scope, session.id, request, options.after_seconds, size);
    });
  }

  private schedule(
    scope: Scope,
    session: string,
    request: ModelRequest,
    seconds: number,
    size: number,
  ): void {
    const warm = async (): Promise<void> => {
      this.timers.delete(session);
      const [latest] = (await this.runs.list(scope, session, { limit: 1 })).data;
      if (latest?.id === request.origin.run_id) await this.bus.call(callModel, request);
    };
    const timer = setTimeout(
      () => void warm().catch((err: unknown) => log.debug({ err }, 'a cache stays cold')),
      seconds * 1000,
    );
    this.timers.set(session, timer, { size });
  }
}

/** A request for one token cannot think, and a provider's cache does not match a request that thinks differently. */
function thinks(run: RunContext): boolean {
  const answers = eventsOf(run, 'message.assistant');
  return (
    run.session.reasoning_effort !== null ||
    answers.some(({ data }) => data.parts.some(({ type }) => type === 'reasoning'))
  );
}
