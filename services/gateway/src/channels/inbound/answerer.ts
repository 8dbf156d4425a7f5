import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  type AcceptedRun,
  acceptRun,
  type Caller,
  conversationTarget,
  createSession,
  describeOwner,
  emptyRequest,
  getSession,
  hasCode,
  truncate,
} from '@tenon/contracts';
import { type KeyedQueue, toFailure, whileUnavailable } from '@tenon/runtime';
import { UsersStore } from '@tenon/tenancy';
import { RateLimiter } from '../../limits/rate-limiter.ts';
import type { Address, ChatMessage, Press } from '../line.ts';
import type { Channel } from '../lines.ts';
import { type Outlet, Poster } from '../outbound/poster.ts';
import { Replies } from '../outbound/replies.ts';
import { ChatCommands } from './chat-commands.ts';
import { ConversationsStore } from './conversations.store.ts';
import { Decisions } from './decisions.ts';
import { Inputs } from './inputs.ts';
import type { ConversationKey } from './senders.store.ts';
import { callerIn } from './speaker.ts';
import { type Turn, TurnsStore } from './turns.store.ts';

/** What a channel's holder lends to each of its turns. */
export interface Desk {
  readonly channel: Channel;
  readonly queue: KeyedQueue;
  readonly signal: AbortSignal;
}

interface Started extends AcceptedRun {
  caller: Caller;
}

/** Answers one stored event. Each step can be repeated, so a new holder simply starts the turn again. */
@Injectable()
export class Answerer {
  constructor(
    private readonly turns: TurnsStore,
    private readonly conversations: ConversationsStore,
    private readonly users: UsersStore,
    private readonly limiter: RateLimiter,
    private readonly inputs: Inputs,
    private readonly decisions: Decisions,
    private readonly commands: ChatCommands,
    private readonly replies: Replies,
    private readonly poster: Poster,
    private readonly bus: Bus,
  ) {}

  async answer(desk: Desk, turn: Turn): Promise<void> {
    const { event } = turn;
    await (event.type === 'press' ? this.press(desk, turn, event) : this.message(desk, turn, event));
    await this.turns.end(turn);
  }

  private async press(desk: Desk, turn: Turn, { approval_id, decision }: Press): Promise<void> {
    const asked = await this.decisions.askedIn(desk.channel, approval_id);
    if (asked?.event.type !== 'message') return;
    await this.attempt(desk, turn, () =>
      this.decisions.decide(desk.channel, asked, turn.progress.user, approval_id, { decision }),
    );
    await this.tell(outletOf(desk, turn, asked.event.address), turn);
  }

  private async message(desk: Desk, turn: Turn, message: ChatMessage): Promise<void> {
    const outlet = outletOf(desk, turn, message.address);
    // Messages start their runs in the order sent. Replies queue apart, or none could approve a waiting run.
    const started = await desk.queue.run(`messages ${turn.progress.conversation?.id}`, () =>
      this.attempt(desk, turn, () => this.start(desk, turn, message)),
    );
    if (started) {
      await desk.queue.run(`replies ${started.run.session_id}`, () =>
        this.attempt(desk, turn, () => this.replies.relay(outlet, started.caller, started)),
      );
    }
    await this.tell(outlet, turn);
  }

  /** An outage is waited out. Any other failure becomes the answer. */
  private async attempt<T>({ signal }: Desk, turn: Turn, work: () => Promise<T>): Promise<T | undefined> {
    signal.throwIfAborted();
    if (turn.progress.notice !== undefined) return undefined;
    try {
      return await whileUnavailable({ forMs: Infinity, signal }, work);
    } catch (error) {
      if (signal.aborted || hasCode(error, 'cancelled')) throw error;
      await this.turns.note(turn, { notice: toFailure(error).message });
      return undefined;
    }
  }

  private async tell(outlet: Outlet, { progress: { notice } }: Turn): Promise<void> {
    if (notice) await this.poster.say(outlet, 'notice', outlet.channel.config.redact(notice));
  }

  private async start(desk: Desk, turn: Turn, message: ChatMessage): Promise<Started | undefined> {
    const { user, conversation } = turn.progress;
    if (user === undefined || !conversation) return undefined;
    const caller = callerIn(turn.tenant_id, user, conversation);
    if (!turn.progress.input) await this.prepare(desk, turn, message, caller, conversation);
    const { session_id, input } = turn.progress;
    if (!session_id || !input) return undefined;
    const work = { input, when_busy: 'queue' } as const;
    return {
      caller,
      ...(await this.bus.call(acceptRun, { caller, session_id, work, idempotencyKey: turn.id })),
    };
  }

  /** Fixes the session and the input before the run is asked for, so that asking again gives the same run. */
  private async prepare(
    { channel, signal }: Desk,
    turn: Turn,
    message: ChatMessage,
    caller: Caller,
    conversation: ConversationKey,
  ): Promise<void> {
    await this.countRequest(channel, caller.user ?? '');
    const session_id = await this.sessionFor(channel, caller, conversation, message);
    const notice = await this.commands.answer(channel, turn, caller, session_id, message.text);
    if (notice !== undefined) return this.turns.note(turn, { notice });
    const group = describeOwner(conversation.owner).group ?? undefined;
    const input = await this.inputs.of(message, { line: channel.line, caller, group, signal });
    await this.turns.note(turn, { session_id, input });
  }

  private async countRequest({ config }: Channel, user: string): Promise<void> {
    const { limits } = await this.users.get(config.id, user);
    const own = limits.requests_per_minute ?? config.settings.user_limits?.requests_per_minute;
    const shared = config.tenant.limits.requests_per_minute;
    if (own) await this.limiter.count(config.id, { of: 'user', id: user, perMinute: own });
    if (shared) await this.limiter.count(config.id, { of: 'tenant', id: config.id, perMinute: shared });
  }

  /** A conversation starts afresh if its session was deleted, or the channel has been given another agent. */
  private async sessionFor(
    { config, spec }: Channel,
    caller: Caller,
    conversation: ConversationKey,
    { text, address }: ChatMessage,
  ): Promise<string> {
    const id = await this.conversations.sessionOf(config.id, conversation);
    let session = await (id === undefined
      ? undefined
      : this.bus.call(getSession, { ...emptyRequest, caller, params: { id } }).catch((error: unknown) => {
          if (!hasCode(error, 'not_found')) throw error;
        }));
    if (!session || session.agent !== spec.agent) {
      const body = {
        agent: spec.agent,
        title: text.startsWith('/') ? undefined : truncate(text, 80) || undefined,
        group: describeOwner(conversation.owner).group ?? undefined,
        metadata: {
          channel: spec.name,
          deliver: conversationTarget({ channel: spec.name, chat: address.chat }),
        },
        messages: [],
      };
      session = await this.bus.call(createSession, { ...emptyRequest, caller, body });
    }
    await this.conversations.continueIn(config.id, conversation, session.id);
    return session.id;
  }
}

function outletOf({ channel, signal }: Desk, turn: Turn, to: Address): Outlet {
  return { channel, to, signal, id: turn.id, isTurn: true };
}
