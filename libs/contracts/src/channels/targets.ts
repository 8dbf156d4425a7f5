import { z } from 'zod';
import type { Owner } from '../caller.ts';
import { procedure } from '../procedure.ts';

export const ChatTarget = z
  .string()
  .max(600)
  .regex(
    /^(conversation:[\w.-]+\/[^\s#]+(#\S+)?|conversation:[^\s/#]+|user:[^\p{Cc}]+|connection:\S+)$/u,
    'Expected conversation:CHANNEL/ID, conversation:ID, user:ID or connection:ID',
  );

/** The destination of the outbox that the gateway delivers to. */
export interface ChatDestination {
  type: 'chat';
  to: string;
}

export interface ConversationName {
  channel: string;
  chat: string;
  thread?: string;
}

export function conversationTarget({ channel, chat, thread }: ConversationName): string {
  return `conversation:${channel}/${chat}${thread ? `#${thread}` : ''}`;
}

/** Undefined for the other kinds of target. */
export function conversationOf(target: string): ConversationName | undefined {
  const [, channel, chat, thread] = /^conversation:([^/]+)\/([^#]+)(?:#(.+))?$/.exec(target) ?? [];
  return channel && chat ? { channel, chat, thread } : undefined;
}

export interface ChatDelivery {
  tenant: string;
  /** The same on every attempt. */
  id: string;
  /** Who asked for it, which bounds where it may go. An admin's document asks as the tenant. */
  from: Owner;
  to: string;
  event: string;
  text: string;
}

/** Fails with `unavailable` or `rate_limited` if another attempt may help. */
export const deliverToChat = procedure<ChatDelivery, void>('gateway', 'deliverToChat');
