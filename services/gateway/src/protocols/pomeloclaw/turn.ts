import { type FileRef, TenonError } from '@tenon/contracts';
import { toFailure } from '@tenon/runtime';
import { describeApprovals } from '../../channels/outbound/approval-text.ts';
import type { FrameSocket } from '../../http/frame-socket.ts';
import type { RunFeed, RunNews, Visit } from '../run-feed.ts';
import type { Thread } from '../threads.store.ts';
import type { Chats } from './chats.ts';
import type { Dialect, Ending, Frame, ReplyFrames } from './dialects.ts';

export interface Line {
  socket: FrameSocket<Frame>;
  dialect: Dialect;
  chats: Chats;
}

/** What a client's frame is answered under. */
export interface Asked {
  thread: Thread;
  message_id: string;
  request_id: string;
}

/** The ids in both spellings, as the Web and the iOS clients read them. */
export function idsOf(name: string, message_id: string, request_id: string): object {
  return { request_id, message_id, messageId: message_id, session_id: name, conversationId: name };
}

/** The reply to one message. The run is durable, and goes on if the turn is left. */
export class Turn {
  readonly visit: Visit;
  runId?: string;
  isCancelled: boolean = false;
  private readonly over = new AbortController();
  private isLeft = false;
  private held?: Promise<void>;
  private request_id: string;
  private reply?: ReplyFrames;
  private files: FileRef[] = [];

  constructor(
    private readonly line: Line,
    readonly asked: Asked,
  ) {
    const { streams, bus } = line.chats;
    this.visit = { caller: asked.thread.caller, signal: this.over.signal, streams, bus };
    this.request_id = asked.request_id;
  }

  /** The client is told. */
  fail(error: TenonError): void {
    this.over.abort(error);
  }

  leave(): void {
    this.isLeft = true;
    this.over.abort(new TenonError('unavailable', 'The client has gone.'));
  }

  /** Sends nothing until `decision` has settled, and leaves if it holds. */
  yieldTo(decision: Promise<unknown>): void {
    this.held = decision.then(
      () => this.leave(),
      () => {},
    );
  }

  /** A reply that takes no run. */
  say(text: string, session: string): Promise<void> {
    return this.end('completed', text, session);
  }

  async relay(feed: RunFeed, session: string): Promise<void> {
    let shown = '';
    try {
      for await (const news of feed) {
        await this.held;
        if (this.isLeft) return;
        if (news.type !== 'paused') {
          await this.show(news, session);
          continue;
        }
        const text = describeApprovals(news.approvals);
        if (text === shown) continue;
        shown = text;
        // A client takes no input until the reply has ended. If the decision is made elsewhere, a new reply follows.
        await this.end('approval_required', text, session);
        this.request_id = `${this.asked.request_id}:${news.after}`;
      }
    } catch (error) {
      if (!this.isLeft) await this.end('failed', toFailure(error).message);
    }
  }

  private async show(event: Exclude<RunNews, { type: 'paused' }>, session: string): Promise<void> {
    if (event.type === 'run.completed') return this.end('completed', event.data.output, session);
    if (event.type === 'run.failed') return this.end('failed', event.data.error.message, session);
    if (event.type === 'run.cancelled') return this.end('cancelled', 'Stopped.', session);
    if (event.type === 'file.sent') this.files.push(event.data);
    if (event.type === 'run.waiting' || event.type.startsWith('approval.')) return;
    await this.send(this.begun().of(event));
  }

  private begun(): ReplyFrames {
    if (this.reply) return this.reply;
    this.reply = this.line.dialect.reply();
    void this.send(this.reply.start());
    return this.reply;
  }

  private async end(reason: Ending['reason'], text: string, session?: string): Promise<void> {
    const { chats, dialect } = this.line;
    const { caller } = this.visit;
    const [attachments, usage] = await Promise.all([
      Promise.all(this.files.splice(0).map((file) => chats.links.issue(caller, file))),
      // The answer matters more than the gauge.
      chats.tokenUsage(caller, dialect.showsTokens ? session : undefined).catch(() => ({})),
    ]);
    const frame = this.begun().end({ reason, text, attachments });
    this.reply = undefined;
    await this.send([{ ...frame, ...usage }]);
  }

  private send(frames: Frame[]): Promise<void> | undefined {
    if (frames.length === 0) return undefined;
    const { request_id, asked } = this;
    const shared = {
      ...idsOf(asked.thread.name, asked.message_id, request_id),
      sourceMessageId: asked.message_id,
      timestamp: Date.now(),
    };
    return this.line.socket.send(frames.map((frame) => ({ ...frame, ...shared })));
  }
}
