import { Injectable } from '@nestjs/common';
import { featureOptions, truncate } from '@tenon/contracts';
import type { Feature } from '../../loop/feature.ts';
import { standing } from '../../loop/history.ts';
import type { RunContext } from '../../loop/run.ts';
import { taskOf } from '../evidence.ts';
import { Judge } from '../judge.ts';
import { hasJudge, isJudged } from '../modes.ts';
import type { Point } from '../point.ts';

const mostAsked = 96;

const kinds = {
  skill_disclosure: {
    point: 'skills.disclosure',
    heading: 'These skills may fit the request. Load one with use_skill.',
  },
  tool_disclosure: {
    point: 'capability.disclosure',
    heading: 'These tools may fit the request. Call one with mcp_call.',
  },
} as const;
type Kind = keyof typeof kinds;

/** The places of the entries that the request may need. The judge's doubt shows an entry. */
function choosing(kind: Kind): Point<{ run: RunContext; entries: string[] }, number[]> {
  return {
    id: kinds[kind].point,
    waitMs: 4000,
    ask: ({ run, entries }) => ({
      state: taskOf(run),
      questions: Object.fromEntries(
        entries.map((entry, index) => [
          index,
          {
            type: 'boolean',
            subject: truncate(entry, 600),
            instructions: 'Could the agent use this for the user’s last request?',
          },
        ]),
      ),
    }),
    decide: (answers, { entries }) =>
      [...entries.keys()].filter((index) => answers.yes(String(index)) !== false),
  };
}

/**
 * Keeps skills' and tools' descriptions out of the prompt until a request needs them. They then go in
 * the new turn: the system prompt and the tool list are the same for every request, and so is the epoch.
 */
@Injectable()
export class Disclosure implements Feature {
  private readonly shelves = new WeakMap<RunContext, Map<Kind, string[]>>();

  constructor(private readonly judge: Judge) {}

  /** Takes the one-line entries that a prompt would list. True if it should leave them out. */
  shelve(run: RunContext, kind: Kind, entries: () => string[]): boolean {
    const options = hasJudge(run.config) && run.kind !== 'tool' && featureOptions(run.agent, kind);
    const all = options ? entries() : [];
    if (!options || all.length < options.min_items) return false;
    this.shelves.set(run, (this.shelves.get(run) ?? new Map<Kind, string[]>()).set(kind, all));
    return isJudged(run, kinds[kind].point);
  }

  /** Once each time that a worker takes up the run. */
  beforeModel(run: RunContext): Promise<void> | undefined {
    const shelves = this.shelves.get(run);
    this.shelves.delete(run);
    return (
      shelves && Promise.all([...shelves].map(([kind, all]) => this.disclose(run, kind, all))).then(() => {})
    );
  }

  private async disclose(run: RunContext, source: Kind, all: string[]): Promise<void> {
    const told = standing(run.history).events.flatMap(({ type, data }) =>
      type === 'context.added' && data.source === source ? data.text.split('\n') : [],
    );
    const entries = all.filter((entry) => !told.includes(entry)).slice(0, mostAsked);
    const chosen = await this.judge.decide(
      run,
      choosing(source),
      { run, entries },
      featureOptions(run.agent, source)?.wait_ms,
    );
    const shown = entries.filter((_, index) => chosen?.includes(index) ?? true);
    if (shown.length === 0 || !isJudged(run, kinds[source].point)) return;
    run.record({
      type: 'context.added',
      data: { source, text: [kinds[source].heading, ...shown].join('\n') },
    });
  }
}
