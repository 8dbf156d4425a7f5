import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { type AcceptedRun, type Caller, hasCode, readFile } from '@tenon/contracts';
import { pause } from '@tenon/runtime';
import { RunStreams } from '../../runs/run-streams.ts';
import { type Outlet, Poster } from './poster.ts';
import { type Item, Reply } from './reply.ts';

/** Shows a run in a chat, from its first event. What was shown before is not shown again. */
@Injectable()
export class Replies {
  constructor(
    private readonly streams: RunStreams,
    private readonly poster: Poster,
    private readonly bus: Bus,
  ) {}

  async relay(outlet: Outlet, caller: Caller, { run, after }: AcceptedRun): Promise<void> {
    const { line } = outlet.channel;
    const reply = new Reply(line.textLimit, line.draftEveryMs !== undefined);
    const failure = new AbortController();
    const stop = AbortSignal.any([outlet.signal, failure.signal]);
    let news = new AbortController();
    const follower = this.streams.follower(caller, run.session_id, {
      fail: (error) => failure.abort(error),
      send(events) {
        for (const event of events) if (event.run_id === run.id) reply.add(event);
        news.abort(null);
        return undefined;
      },
    });
    const wake = (): void => news.abort(null);
    stop.addEventListener('abort', wake);
    try {
      await follower.startReplay(after);
      let draftAt: number | undefined;
      while (reply.changed.size > 0 || !reply.ended) {
        stop.throwIfAborted();
        news = new AbortController();
        const [name, item] = reply.changed.entries().next().value ?? [];
        const isDraft = item?.type === 'text' && item.draft;
        if (isDraft) draftAt ??= Date.now() + this.poster.reserveDraft(line);
        const waitMs = isDraft ? (draftAt ?? 0) - Date.now() : 0;
        if (!name || !item || waitMs > 0) {
          await pause(item ? waitMs : 60_000, news.signal).catch(() => {});
          continue;
        }
        if (isDraft) draftAt = undefined;
        reply.changed.delete(name);
        await this.show(outlet, caller, name, item);
      }
    } finally {
      stop.removeEventListener('abort', wake);
      follower.stop();
    }
  }

  private async show(outlet: Outlet, caller: Caller, name: string, item: Item): Promise<void> {
    if (item.type !== 'file') return void (await this.poster.show(outlet, name, item));
    const refusal = await this.bus.call(readFile, { caller, id: item.file_id }).then(
      ({ file, base64 }) =>
        this.poster.show(outlet, name, { type: 'file', file, bytes: Buffer.from(base64, 'base64') }),
      (error: unknown) => (hasCode(error, 'not_found') ? error : Promise.reject(error)),
    );
    if (!refusal) return;
    const reason = outlet.channel.config.redact(refusal.message);
    await this.poster.say(outlet, name, `I could not send ${JSON.stringify(item.name)}. ${reason}`);
  }
}
