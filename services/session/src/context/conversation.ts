import { type Compacted, estimateMessage, type Message, tagged } from '@tenon/contracts';
import { describeFrame } from '../delegation/frame/frame.ts';
import { type Standing, toMessages } from '../loop/history.ts';
import type { HistoryEvent } from '../loop/run.ts';
import { capResults, type ResultCaps } from './compaction/clip.ts';

/** The messages that a model is sent. Results are capped here, so that the stored ones stay whole. */
export function conversationOf({ compacted, events }: Standing, caps?: ResultCaps): Message[] {
  const messages = toMessages(events).map((message) => (caps ? capResults(message, caps) : message));
  return compacted ? [summaryTurn(compacted), ...messages] : messages;
}

/** A user turn, since many chat templates refuse a second system message. */
function summaryTurn({ summary, request, frame }: Compacted): Message {
  const text = tagged('earlier_conversation', summary);
  const task = request && `You are in the middle of working on this message of the user:\n${request}`;
  return {
    role: 'user',
    parts: [{ type: 'text', text: [text, frame && describeFrame(frame), task].filter(Boolean).join('\n\n') }],
  };
}

export function tokensOf(messages: readonly Message[]): number {
  return messages.reduce((sum, message) => sum + estimateMessage(message), 0);
}

export function isTurn(event: HistoryEvent): boolean {
  return event.type === 'message.user' || (event.type === 'message.assistant' && !event.data.aside);
}

export interface Counted {
  /** The provider's count of the last request and of its answer. */
  input: number;
  output: number;
  /** The answer's place among the messages. */
  index: number;
}

/** Undefined if the last answer came before a compaction or a rewind, or from no model. */
export function lastCount({ events, mark = 0 }: Standing, messages: Message[]): Counted | undefined {
  const last = events.findLast((event) => event.type === 'message.assistant' && isTurn(event));
  if (last?.type !== 'message.assistant' || !last.data.usage || (last.seq ?? Infinity) < mark)
    return undefined;
  const { input_tokens, cache_read_tokens, cache_write_tokens, output_tokens } = last.data.usage;
  return {
    input: input_tokens + cache_read_tokens + cache_write_tokens,
    output: output_tokens,
    index: messages.findLastIndex(({ role }) => role === 'assistant'),
  };
}
