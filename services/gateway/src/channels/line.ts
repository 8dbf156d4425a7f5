import type { IncomingHttpHeaders } from 'node:http';
import type { Approval, ApprovalDecision, StoredFile } from '@tenon/contracts';
import type { Network } from './network.ts';

/** A place to write to, in the platform's own ids. */
export interface Address {
  chat: string;
  thread?: string;
  /** The other party, if the chat is a direct one. */
  person?: string;
}

export interface Attachment {
  name: string;
  media_type?: string;
  /** What `download` needs. */
  ref: string;
}

interface Sent {
  /** The same each time that the platform sends it. */
  id: string;
  sender: string;
}

export interface ChatMessage extends Sent {
  type: 'message';
  address: Address;
  text: string;
  attachments: Attachment[];
  /** Not said to the bot, so it counts only in a thread that the bot is already in. */
  overheard?: boolean;
  /** Why it cannot be passed on. The sender is told this instead. */
  unreadable?: string;
}

export interface Press extends Sent {
  type: 'press';
  approval_id: string;
  decision: ApprovalDecision['decision'];
}

export type Inbound = ChatMessage | Press;

/** Resolves once the event is stored. Only then may the platform be told that it arrived. */
export type Receive = (event: Inbound) => Promise<void>;

export type Content =
  /** Markdown. A draft will be edited again. */
  | { type: 'text'; text: string; draft?: boolean }
  | { type: 'approval'; text: string; id: string; status: Approval['status']; choices: Choice[] }
  | { type: 'file'; file: StoredFile; bytes: Buffer };

export interface Choice {
  decision: ApprovalDecision['decision'];
  label: string;
}

export interface Post {
  /** 32 characters that are the same on every attempt. */
  key: string;
  to: Address;
  content: Content;
}

export interface Listener {
  receive: Receive;
  onReady(this: void): void;
  signal: AbortSignal;
}

/**
 * One channel's way to its platform, and all that a kind has to supply. A method throws `rate_limited`
 * (with `retry_after`) or `unavailable` to be tried again, and any other TenonError to be given up on.
 */
export interface Line {
  /** The longest text of one message. */
  readonly textLimit: number;
  /** The least time between two drafts, over all conversations. Without it, answers are sent whole. */
  readonly draftEveryMs?: number;
  /** Keeps one connection, and settles when that has ended. */
  listen?(listener: Listener): Promise<void>;
  /** Verifies a request to the channel's path, and returns the body to answer it with. */
  accept?(request: { headers: IncomingHttpHeaders; body: Buffer }, receive: Receive): Promise<object | void>;
  /** Where to write to someone who has not written first. */
  addressOf(person: string): Promise<Address>;
  download(attachment: Attachment): Promise<Buffer>;
  /** Returns what `edit` needs. No text may come out as a mention of everyone. */
  post(post: Post): Promise<string>;
  edit(post: Post, ref: string): Promise<void>;
  /** What `post` would have returned, if an attempt made after `since` did arrive. */
  find(post: Post, since: Date): Promise<string | undefined>;
}

export type OpenLine<Settings> = (settings: Settings, network: Network) => Line;
