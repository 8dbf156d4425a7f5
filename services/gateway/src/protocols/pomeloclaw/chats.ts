import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  allow,
  type Caller,
  emptyRequest,
  getSession,
  getSessionContext,
  ownerOf,
  type Session,
  TenonError,
  truncate,
} from '@tenon/contracts';
import { Authenticator, type Credential } from '../../access/authenticator.ts';
import { Connections } from '../../channels/targets/connections.ts';
import { allInputTokens } from '../../compatible/dialect.ts';
import { RunStreams } from '../../runs/run-streams.ts';
import type { Thread } from '../threads.store.ts';
import { type SessionFields, Threads } from '../threads.ts';
import { AttachmentLinks } from './attachment-links.ts';

export interface Speaker {
  caller: Caller;
  credential: Credential;
}

const short = (tokens: number): string => (tokens < 1000 ? String(tokens) : `${(tokens / 1000).toFixed(1)}K`);

/** What Pomeloclaw's sockets and routes share: who speaks, in which session, and how full that is. */
@Injectable()
export class Chats {
  constructor(
    readonly authenticator: Authenticator,
    readonly connections: Connections,
    readonly links: AttachmentLinks,
    readonly threads: Threads,
    readonly streams: RunStreams,
    readonly bus: Bus,
  ) {}

  async admit(credential: Credential, action: string): Promise<Speaker> {
    return { credential, caller: await this.authenticator.admit(credential, { roles: allow.users }, action) };
  }

  /** A key with a user of its own is that user, whatever the client declares. */
  async declared(speaker: Speaker, user: string | undefined, action: string): Promise<Speaker> {
    const { caller, credential } = speaker;
    if (user === undefined || caller.user !== null) return speaker;
    // Ignoring the id would put all of this client's users into one memory.
    if (caller.role !== 'service')
      throw new TenonError('forbidden', 'user_id: a self-declared user counts only under a service key.');
    return this.admit({ ...credential, user }, action);
  }

  sessionFields({ caller }: Thread, title: string | undefined): SessionFields {
    const metadata = caller.user === null ? {} : { deliver: ownerOf(caller) };
    return { title: truncate(title ?? '', 80) || undefined, metadata };
  }

  session(caller: Caller, id: string): Promise<Session> {
    return this.bus.call(getSession, { ...emptyRequest, caller, params: { id } });
  }

  /** The fields that say how much of the model's window a session uses. None if there is no session yet. */
  async tokenUsage(caller: Caller, id: string | undefined): Promise<object> {
    if (!id) return {};
    const report = await this.bus.call(getSessionContext, { ...emptyRequest, caller, params: { id } });
    const { tokens, window, share, usage } = report;
    const counts = {
      inputTokens: allInputTokens(usage),
      outputTokens: usage.output_tokens,
      contextTokens: tokens,
      contextWindow: window ?? 0,
      contextRemainingTokens: Math.max((window ?? 0) - tokens, 0),
    };
    const contextUsagePercent = Math.min(Math.round((share ?? 0) * 100), 100);
    const tokenUsage = {
      ...counts,
      contextUsagePercent,
      contextRemainingPercent: 100 - contextUsagePercent,
      updatedAt: Date.now(),
      formatted: Object.fromEntries(Object.entries(counts).map(([name, count]) => [name, short(count)])),
    };
    return { token_usage: tokenUsage, tokenUsage };
  }
}
