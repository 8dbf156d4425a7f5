import { openWebSession, type SessionEvent, truncate, uploadWebFiles } from '@tenon/contracts';
import { AgentText } from '../../compatible/agents/agent-text.ts';
import type { Attachment } from './attachment-links.ts';

export type Frame = { type: string } & Record<string, unknown>;

export interface Ending {
  reason: 'completed' | 'approval_required' | 'cancelled' | 'failed';
  text: string;
  attachments: Attachment[];
}

/** The frames of one reply, without the ids that all of them carry. */
export interface ReplyFrames {
  start(): Frame[];
  of(event: SessionEvent): Frame[];
  end(ending: Ending): Frame;
}

export interface Dialect {
  path: string;
  /** More fields of `hello_ack`. */
  greeting: object;
  showsTokens: boolean;
  reply(): ReplyFrames;
}

const processHeading = { title: 'Steps', default_collapsed: true };

type Block =
  | { type: 'commentary'; text: string }
  | { type: 'tool'; phase: string; toolName: string; preview: string };

class WebReply implements ReplyFrames {
  private readonly text = new AgentText();
  private readonly blocks: Block[] = [];
  private said = '';

  start(): Frame[] {
    return [{ type: 'reply_start' }];
  }

  of(event: SessionEvent): Frame[] {
    const delta = this.text.next(event);
    this.said += delta;
    const frames: Frame[] = delta ? [{ type: 'reply_delta', delta }] : [];
    const block = blockOf(event);
    if (!block) return frames;
    if (this.blocks.push(block) === 1) frames.push({ type: 'process_start', ...processHeading });
    if (block.type === 'commentary')
      return [...frames, { type: 'process_delta', block_type: block.type, delta: block.text }];
    const { phase, toolName, preview } = block;
    const step_type = `tool_${phase}`;
    return [
      ...frames,
      { type: 'process_step', step_type, tool_name: toolName, preview },
      { type: step_type, toolName },
    ];
  }

  end({ reason, text, attachments }: Ending): Frame {
    if (reason === 'failed') return { type: 'reply_error', message: text };
    if (reason === 'cancelled')
      return { type: 'reply_cancelled', text: this.said, reason: 'cancelled_by_user' };
    const { blocks } = this;
    const tools = new Set(blocks.flatMap((block) => (block.type === 'tool' ? [block.toolName] : [])));
    const lines = blocks.map((block) =>
      block.type === 'tool' ? `${block.toolName}: ${block.preview}` : block.text,
    );
    const process = { ...processHeading, summary: [...tools].join(', '), text: lines.join('\n\n'), blocks };
    return {
      type: 'reply_final',
      text,
      attachments,
      finishReason: reason,
      ...(blocks.length > 0 && { process }),
    };
  }
}

function blockOf({ type, data }: SessionEvent): Block | undefined {
  if (type === 'tool.started')
    return {
      type: 'tool',
      phase: 'start',
      toolName: data.name,
      preview: truncate(JSON.stringify(data.input), 200),
    };
  if (type === 'tool.completed')
    return { type: 'tool', phase: 'end', toolName: data.name, preview: truncate(data.output, 200) };
  const isComment =
    type === 'message.assistant' && data.text && data.parts.some((part) => part.type === 'tool_call');
  return isComment ? { type: 'commentary', text: data.text } : undefined;
}

export const webDialect: Dialect = {
  path: '/ws/web',
  greeting: { api_path: openWebSession.path, upload_api_path: uploadWebFiles.path },
  showsTokens: true,
  reply: () => new WebReply(),
};

/** It does not stream, and has one frame for every kind of ending. */
export const iosDialect: Dialect = {
  path: '/ws/ios',
  greeting: {},
  showsTokens: false,
  reply: () => ({
    start: () => [],
    of: () => [],
    end: ({ reason, text, attachments }) => ({
      type: 'reply',
      text,
      useMarkdown: reason !== 'failed',
      metadata: { finishReason: reason, attachments },
    }),
  }),
};
