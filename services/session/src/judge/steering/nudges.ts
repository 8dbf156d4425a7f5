import { truncate } from '@tenon/contracts';
import { attemptsOf, type Deed } from '../../delegation/goal/evidence.ts';
import { eventsOf } from '../../loop/history.ts';
import type { RunContext } from '../../loop/run.ts';

/** Tells the model something in the new turn, where it leaves the prefix as it was. */
export function nudge(run: RunContext, source: string, text: string): void {
  run.record({
    type: 'context.added',
    data: { source, text: `[A note from Tenon, not from the user] ${text}` },
  });
}

export function nudgesOf(run: RunContext, source: string): number {
  return eventsOf(run, 'context.added').filter(({ data }) => data.source === source).length;
}

/** Sending back a run that has no step left would fail it, and lose its answer. */
export function canGoOn(run: RunContext): boolean {
  return eventsOf(run, 'message.assistant').length < run.agent.limits.max_steps;
}

export function deedsOf(run: Pick<RunContext, 'id' | 'history'>): Deed[] {
  return attemptsOf(run).flat();
}

/** For a judge. The end of an output says more of how a call went than its start. */
export function showDeeds(deeds: Deed[]): object[] {
  return deeds.map(({ name, input, status, output }) => ({
    tool: name,
    input: truncate(JSON.stringify(input ?? {}), 400),
    status,
    output: output.slice(-400),
  }));
}
