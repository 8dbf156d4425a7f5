import { truncate } from '@tenon/contracts';
import { frameOf } from '../delegation/frame/frame.ts';
import { standing } from '../loop/history.ts';
import type { RunContext } from '../loop/run.ts';

/** What the user wants, for a judge: the frame's goal, and their last few messages. */
export function taskOf({ history, config }: Pick<RunContext, 'history' | 'config'>): {
  goal?: string;
  requests: string[];
} {
  const said = standing(history).events.filter((event) => event.type === 'message.user');
  return {
    goal: frameOf(history).goal ?? undefined,
    requests: said.slice(-3).map(({ data }) => truncate(config.redact(data.text), 2000)),
  };
}
