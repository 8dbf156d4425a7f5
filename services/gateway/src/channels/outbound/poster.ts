import { Injectable } from '@nestjs/common';
import { hasCode, TenonError } from '@tenon/contracts';
import { pause, sha256, whileUnavailable } from '@tenon/runtime';
import { LeasesStore } from '../holding/leases.store.ts';
import type { Address, Content, Line, Post } from '../line.ts';
import type { Channel } from '../lines.ts';
import { PostsStore } from './posts.store.ts';
import { splitText } from './split-text.ts';

/** How long a turn's message is tried while the platform is down. A delivery has the outbox's retries. */
const patienceMs = 3_600_000;
/** A quick answer is sent once, whole, rather than as a draft and an edit. */
const draftAfterMs = 300;

/** Where the messages of one turn or one delivery go. */
export interface Outlet {
  channel: Channel;
  to: Address;
  id: string;
  isTurn: boolean;
  signal: AbortSignal;
}

export function postKey(tenant: string, name: string): string {
  return sha256(`${tenant} ${name}`).slice(0, 32);
}

/** Makes a message show some content: by posting it, by editing it, or not at all if it already does. */
@Injectable()
export class Poster {
  private readonly nextDraftAt = new WeakMap<Line, number>();
  private readonly limitedUntil = new WeakMap<Line, number>();

  constructor(
    private readonly posts: PostsStore,
    private readonly leases: LeasesStore,
  ) {}

  async say(outlet: Outlet, name: string, text: string): Promise<void> {
    for (const [index, part] of splitText(text, outlet.channel.line.textLimit).entries())
      await this.show(outlet, `${name}.${index}`, { type: 'text', text: part });
  }

  /** How long to wait before sending a draft. A line's conversations take turns. */
  reserveDraft(line: Line): number {
    const at = Math.max(Date.now() + draftAfterMs, this.nextDraftAt.get(line) ?? 0);
    this.nextDraftAt.set(line, at + (line.draftEveryMs ?? 0));
    return at - Date.now();
  }

  /** For a turn, returns the platform's refusal, so that the rest of the reply is still sent. */
  async show(outlet: Outlet, name: string, content: Content): Promise<TenonError | undefined> {
    const { config, spec, line } = outlet.channel;
    // A press names only the approval, and has to find its message.
    const key = postKey(config.id, content.type === 'approval' ? content.id : `${outlet.id} ${name}`);
    const giveUpAt = Date.now() + patienceMs;
    for (let delay = 250; ; delay = Math.min(delay * 2, 30_000)) {
      outlet.signal.throwIfAborted();
      try {
        this.checkLimit(line);
        await this.attempt(outlet, { key, to: outlet.to, content });
        return undefined;
      } catch (error) {
        if (!(error instanceof TenonError) || error.code === 'cancelled') throw error;
        const limitedMs = error.code === 'rate_limited' ? Number(error.details?.retry_after ?? 1) * 1000 : 0;
        if (limitedMs) this.noteLimit(line, Date.now() + limitedMs);
        else await this.leases.noteError(config, spec.name, error);
        if (!outlet.isTurn) throw error;
        if (isDraft(content) || Date.now() > giveUpAt || !(limitedMs || error.code === 'unavailable'))
          return error;
        await pause(limitedMs || delay, outlet.signal);
      }
    }
  }

  /** A refusal with Retry-After holds for every message of the line. */
  private checkLimit(line: Line): void {
    const leftMs = (this.limitedUntil.get(line) ?? 0) - Date.now();
    if (leftMs > 0)
      throw new TenonError('rate_limited', 'The platform has asked for a pause.', {
        retry_after: leftMs / 1000,
      });
  }

  private noteLimit(line: Line, until: number): void {
    this.limitedUntil.set(line, until);
    this.nextDraftAt.set(line, until);
  }

  private async attempt({ channel, id, isTurn }: Outlet, post: Post): Promise<void> {
    const { config, line } = channel;
    const { key, content } = post;
    const digest = isDraft(content) ? null : digestOf(content);
    const earlier = await this.posts.begin(config.id, key, isTurn ? id : null);
    // A draft that is replayed must not undo the final text.
    if (earlier?.digest && (digest === null || earlier.digest === digest)) return;

    let ref = earlier?.ref ?? (earlier ? await this.lookFor(line, post, earlier.created_at) : undefined);
    if (ref === undefined) ref = await line.post(post);
    else await line.edit(post, ref);
    if (digest === null && earlier?.ref) return;
    await whileUnavailable({ forMs: 5000 }, () => this.posts.record(config.id, key, ref, digest));
  }

  /** If the platform will not say, a double is better than a loss. */
  private lookFor(line: Line, post: Post, since: string): Promise<string | undefined> {
    return line.find(post, new Date(since)).catch((error: unknown) => {
      if (hasCode(error, 'provider_error')) return undefined;
      throw error;
    });
  }
}

function isDraft(content: Content): boolean {
  return content.type === 'text' && content.draft === true;
}

function digestOf(content: Content): string {
  return content.type === 'file' ? content.file.sha256 : sha256(JSON.stringify(content));
}
