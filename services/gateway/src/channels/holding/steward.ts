import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { channelNews } from '@tenon/contracts';
import { log, pause } from '@tenon/runtime';
import { ConfigsStore } from '@tenon/tenancy';
import { Answerer } from '../inbound/answerer.ts';
import { Reception } from '../inbound/reception.ts';
import { TurnsStore } from '../inbound/turns.store.ts';
import { Lines } from '../lines.ts';
import { type Held, leaseMs, LeasesStore } from './leases.store.ts';
import { Station } from './station.ts';

const renewMs = 2000;
/** While nobody has a channel, this only covers a lost broadcast. */
const idleMs = 60_000;
const hourMs = 3_600_000;

/** Holds this gateway's leases, and runs a station for each channel that it holds. */
@Injectable()
export class Steward implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly stations = new Map<string, Station>();
  private readonly closing = new Map<string, Promise<void>>();
  private news = new AbortController();
  private lapse?: NodeJS.Timeout;
  private prunedAt = 0;
  private stopping = false;
  private loop?: Promise<void>;

  constructor(
    private readonly leases: LeasesStore,
    private readonly turns: TurnsStore,
    private readonly configs: ConfigsStore,
    private readonly lines: Lines,
    private readonly reception: Reception,
    private readonly answerer: Answerer,
    private readonly bus: Bus,
  ) {}

  onApplicationBootstrap(): void {
    this.bus.subscribe(channelNews, (channel) => {
      if (channel) this.stations.get(keyOf(channel))?.wake();
      else this.news.abort(null);
    });
    this.bus.onReconnect(() => this.news.abort(null));
    this.loop = this.run();
  }

  /** Hands over at once, so that a rollout does not wait for the leases to run out. */
  async onModuleDestroy(): Promise<void> {
    this.stopping = true;
    this.news.abort(null);
    await this.loop;
    clearTimeout(this.lapse);
    if (this.stations.size + this.closing.size === 0) return;
    this.closeAll();
    await Promise.all(this.closing.values());
    await this.leases.release().catch((err: unknown) => log.warn({ err }, 'could not release channels'));
    this.bus.publish(channelNews, null);
  }

  private async run(): Promise<void> {
    while (!this.stopping) {
      this.news = new AbortController();
      const any = await this.renew().catch((err: unknown) => {
        log.warn({ err }, 'could not renew the leases of channels');
        return true;
      });
      await pause(any ? renewMs : idleMs, this.news.signal).catch(() => {});
    }
  }

  private async renew(): Promise<boolean> {
    const asked = Date.now();
    const { held, any } = await this.leases.hold();
    // Cut off from Postgres, this gateway lets go before another can take over.
    clearTimeout(this.lapse);
    this.lapse = setTimeout(() => this.closeAll(), asked + leaseMs - 500 - Date.now());

    const keys = new Set(held.map(keyOf));
    for (const key of this.stations.keys()) if (!keys.has(key)) this.close(key);
    await Promise.all(held.map((channel) => this.keep(channel)));
    if (any && asked - this.prunedAt > hourMs) {
      this.prunedAt = asked;
      this.turns.prune().catch((err: unknown) => log.warn({ err }, 'could not prune channels'));
    }
    return any;
  }

  private async keep(held: Held): Promise<void> {
    const key = keyOf(held);
    let station = this.stations.get(key);
    if (station?.channel.config.version !== held.config_version) {
      const config = await this.configs.at(held.tenant, held.config_version);
      const channel = await this.lines.open(config, held.name).catch(async (error: unknown) => {
        await this.leases.noteReady(held.tenant, held.name, false);
        await this.leases.noteError(config, held.name, error);
      });
      if (station && channel && station.channel.line === channel.line) station.channel = channel;
      else this.close(key);
      if (!channel) return;
      station =
        this.stations.get(key) ??
        new Station(channel, this.leases, this.turns, this.reception, this.answerer, this.closing.get(key));
      this.stations.set(key, station);
    }
    if (station && held.open_turns > station.answering) station.wake();
  }

  private close(key: string): void {
    const station = this.stations.get(key);
    if (!station) return;
    this.stations.delete(key);
    const closed: Promise<void> = station.close().then(() => {
      if (this.closing.get(key) === closed) this.closing.delete(key);
    });
    this.closing.set(key, closed);
  }

  private closeAll(): void {
    for (const key of this.stations.keys()) this.close(key);
  }
}

function keyOf({ tenant, name }: Pick<Held, 'tenant' | 'name'>): string {
  return `${tenant} ${name}`;
}
