import { KeyedQueue, log, pause } from '@tenon/runtime';
import type { Answerer, Desk } from '../inbound/answerer.ts';
import type { Reception } from '../inbound/reception.ts';
import type { TurnsStore } from '../inbound/turns.store.ts';
import type { Channel } from '../lines.ts';
import type { LeasesStore } from './leases.store.ts';

const reconnect = { firstMs: 250, longestMs: 60_000, steadyAfterMs: 10_000 };

/** A channel at the gateway that holds it: its one connection, and the answers to what it has stored. */
export class Station implements Desk {
  private readonly stop = new AbortController();
  readonly signal: AbortSignal = this.stop.signal;
  readonly queue: KeyedQueue = new KeyedQueue();
  private readonly answers = new Map<string, Promise<void>>();
  private readonly connection: Promise<void>;
  private reading: Promise<void>;
  private willRead = false;

  /** `previous` is the closing of the station that this one replaces. */
  constructor(
    public channel: Channel,
    private readonly leases: LeasesStore,
    private readonly turns: TurnsStore,
    private readonly reception: Reception,
    private readonly answerer: Answerer,
    previous: Promise<void> = Promise.resolve(),
  ) {
    this.reading = previous;
    this.connection = previous.then(() => this.keepConnected());
  }

  get answering(): number {
    return this.answers.size;
  }

  /** Takes up every open turn: new ones, and those that an earlier holder left. */
  wake(): void {
    if (this.willRead) return;
    this.willRead = true;
    this.reading = this.reading
      .then(() => this.takeUpTurns())
      .catch((err: unknown) => log.warn({ err }, 'could not read a channel’s messages'));
  }

  /** A post that is on its way is seen through, so that the next holder need not guess its fate. */
  async close(): Promise<void> {
    this.stop.abort(new Error('The channel is being handed over.'));
    await Promise.all([this.reading, this.connection]);
    await Promise.all(this.answers.values());
  }

  private async takeUpTurns(): Promise<void> {
    this.willRead = false;
    if (this.signal.aborted) return;
    const { config, spec } = this.channel;
    for (const turn of await this.turns.open(config.id, spec.name, [...this.answers.keys()])) {
      const answer = this.answerer
        .answer(this, turn)
        .catch((err: unknown) => {
          if (!this.signal.aborted) log.warn({ err }, 'left a chat message for the next sweep');
        })
        .finally(() => this.answers.delete(turn.id));
      this.answers.set(turn.id, answer);
    }
  }

  private async keepConnected(): Promise<void> {
    const { signal } = this;
    const { config, spec, line } = this.channel;
    let noted = Promise.resolve();
    const note = (ready: boolean): Promise<void> =>
      (noted = noted.then(() => this.leases.noteReady(config.id, spec.name, ready)));
    if (!line.listen) return note(true);

    for (let delay = reconnect.firstMs; !signal.aborted; delay = Math.min(delay * 2, reconnect.longestMs)) {
      const began = Date.now();
      try {
        await line.listen({
          signal,
          onReady: () => void note(true),
          receive: (event) => this.reception.receive(this.channel, event),
        });
      } catch (error) {
        if (!signal.aborted) await this.leases.noteError(config, spec.name, error);
      }
      await note(false);
      if (Date.now() - began > reconnect.steadyAfterMs) delay = reconnect.firstMs;
      await pause(delay * (1 + Math.random() / 4), signal).catch(() => {});
    }
  }
}
