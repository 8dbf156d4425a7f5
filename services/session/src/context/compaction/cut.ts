import type { Message } from '@tenon/contracts';
import type { Standing } from '../../loop/history.ts';
import type { HistoryEvent } from '../../loop/run.ts';
import { conversationOf, isTurn, tokensOf } from '../conversation.ts';
import type { Budget } from './budget.ts';

export interface Cut {
  through_seq: number;
  /** What the summary will stand for, round by round. */
  rounds: Message[][];
  /** The user's latest message, if it goes while the work on it goes on. */
  request?: string;
}

/** A round is a user's message, or an answer with the results of all its calls. */
function roundsOf(events: readonly HistoryEvent[]): HistoryEvent[][] {
  const starts = events.flatMap((event, index) => (isTurn(event) ? [index] : []));
  return starts.map((start, number) => events.slice(number === 0 ? 0 : start, starts[number + 1]));
}

/**
 * Where to cut a committed history, so that the latest rounds stay as far as `budget.keep` allows.
 * While the model has yet to answer, the last round stays even if it is larger, unless it is tool results
 * for which there is no room at all. Undefined if nothing would go.
 */
export function chooseCut(history: Standing, budget: Budget, unanswered: boolean): Cut | undefined {
  const rounds = roundsOf(history.events).map((events) => {
    const messages = conversationOf({ events }, budget.caps);
    const user = events.find((event) => event.type === 'message.user');
    return { events, messages, tokens: tokensOf(messages), said: user?.data.text };
  });

  const last = rounds.at(-1);
  const lastStays =
    unanswered &&
    last !== undefined &&
    (last.said !== undefined || last.tokens <= budget.room - budget.summary - budget.request);
  let kept = 0;
  const overflowing = rounds.findLastIndex(({ tokens }) => (kept += tokens) > budget.keep);
  const going = rounds.slice(0, Math.min(overflowing + 1, rounds.length - Number(lastStays)));

  const through_seq = going.at(-1)?.events.at(-1)?.seq ?? shrinkSummary(history, budget);
  if (through_seq === undefined) return undefined;
  const asking = rounds.findLastIndex(({ said }) => said !== undefined);
  const request = rounds[asking]?.said ?? history.compacted?.request;
  return {
    through_seq,
    rounds: going.map(({ messages }) => messages),
    request: unanswered && asking < going.length ? request : undefined,
  };
}

/** A summary that was written for a larger model may itself be what does not fit. */
function shrinkSummary({ compacted }: Standing, budget: Budget): number | undefined {
  return tokensOf(conversationOf({ compacted, events: [] })) > budget.room / 2
    ? compacted?.through_seq
    : undefined;
}
