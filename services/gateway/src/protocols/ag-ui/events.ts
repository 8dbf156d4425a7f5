import { type Event, EventType, type RunFinishedEvent, type TokenUsage } from '@ag-ui/core';
import { type SessionEvent, toolCallsOf, type Usage } from '@tenon/contracts';
import { AgentText } from '../../compatible/agents/agent-text.ts';
import { allInputTokens } from '../../compatible/dialect.ts';
import type { RunNews } from '../run-feed.ts';
import { interruptsOf } from './interrupts.ts';

/** Turns a run's events into AG-UI's, in which whatever was opened is closed before the run finishes. */
export class AgUiEvents {
  private text = new AgentText();
  private writing?: string;
  private thinking?: string;

  constructor(private readonly ids: { threadId: string; runId: string }) {}

  of(news: RunNews): Event[] {
    switch (news.type) {
      case 'reasoning.delta':
        return this.think(`${news.data.message_id}-reasoning`, news.data.text);
      case 'message.delta':
      case 'message.reset':
        return this.write(news.data.message_id, news);
      case 'message.assistant': {
        const { message_id: parentMessageId, parts, aside } = news.data;
        if (aside) return [];
        const calls = toolCallsOf(parts).flatMap(({ call_id: toolCallId, name, input }): Event[] => [
          { type: EventType.TOOL_CALL_START, toolCallId, toolCallName: name, parentMessageId },
          { type: EventType.TOOL_CALL_ARGS, toolCallId, delta: JSON.stringify(input) },
          { type: EventType.TOOL_CALL_END, toolCallId },
        ]);
        return [...this.write(parentMessageId, news), ...this.close(), ...calls];
      }
      case 'tool.completed': {
        const { call_id: toolCallId, output: content } = news.data;
        const messageId = `${toolCallId}-result`;
        return [{ type: EventType.TOOL_CALL_RESULT, messageId, toolCallId, content, role: 'tool' }];
      }
      case 'file.sent':
        return [{ type: EventType.CUSTOM, name: news.type, value: news.data }];
      case 'paused':
        return this.finish({ outcome: { type: 'interrupt', interrupts: interruptsOf(news) } });
      case 'run.completed': {
        const { output, output_json, usage } = news.data;
        return this.finish({
          outcome: { type: 'success' },
          result: output_json ?? output,
          usage: tokensOf(usage),
        });
      }
      case 'run.cancelled':
        return this.finish({ outcome: { type: 'cancelled' }, usage: tokensOf(news.data.usage) });
      case 'run.failed': {
        const { code, message } = news.data.error;
        return [...this.close(), { type: EventType.RUN_ERROR, code, message }];
      }
      default:
        return [];
    }
  }

  private think(messageId: string, delta: string): Event[] {
    const events: Event[] = [];
    if (this.thinking !== messageId) {
      events.push(
        ...this.stopThinking(),
        { type: EventType.REASONING_START, messageId },
        { type: EventType.REASONING_MESSAGE_START, messageId, role: 'reasoning' },
      );
    }
    this.thinking = messageId;
    return delta ? [...events, { type: EventType.REASONING_MESSAGE_CONTENT, messageId, delta }] : events;
  }

  private write(messageId: string, event: SessionEvent): Event[] {
    const events = this.writing && this.writing !== messageId ? this.close() : [];
    const delta = this.text.next(event);
    if (!delta) return events;
    events.push(...this.stopThinking());
    if (!this.writing) events.push({ type: EventType.TEXT_MESSAGE_START, messageId, role: 'assistant' });
    this.writing = messageId;
    return [...events, { type: EventType.TEXT_MESSAGE_CONTENT, messageId, delta }];
  }

  private stopThinking(): Event[] {
    const messageId = this.thinking;
    this.thinking = undefined;
    if (!messageId) return [];
    return [
      { type: EventType.REASONING_MESSAGE_END, messageId },
      { type: EventType.REASONING_END, messageId },
    ];
  }

  private close(): Event[] {
    const events = this.stopThinking();
    if (this.writing) events.push({ type: EventType.TEXT_MESSAGE_END, messageId: this.writing });
    this.writing = undefined;
    this.text = new AgentText();
    return events;
  }

  private finish(fields: Partial<RunFinishedEvent>): Event[] {
    return [...this.close(), { ...fields, ...this.ids, type: EventType.RUN_FINISHED }];
  }
}

/** AG-UI counts cached tokens as part of the input. */
function tokensOf(usage: Usage): TokenUsage[] {
  const { cache_read_tokens: cachedInputTokens, cache_write_tokens: cacheWriteInputTokens } = usage;
  const inputTokens = allInputTokens(usage);
  return [{ inputTokens, outputTokens: usage.output_tokens, cachedInputTokens, cacheWriteInputTokens }];
}
