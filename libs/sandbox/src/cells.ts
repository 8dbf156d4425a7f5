import { log, sha256 } from '@tenon/runtime';
import { LRUCache } from 'lru-cache';
import { Cell, type Site } from './cell.ts';
import type { Command, Layout, RunningCommand } from './command.ts';

/** Starting a process stalls this one for a moment, so the last command's result goes out first. */
const spareAfterMs = 5;

function keyOf({ mounts, files, network, interactive }: Layout): string {
  return sha256(JSON.stringify([mounts, files, network, interactive]));
}

/** The open cells of one back end. Setting one up is most of a short command's time, so some are set up ahead. */
export class Cells {
  private readonly open = new Set<Promise<Cell>>();
  private isClosing = false;
  /** By all that shapes a cell, so that a spare is only ever used as a new one would be. */
  private readonly spares = new LRUCache<string, Promise<Cell>>({
    max: 16,
    ttl: 60_000,
    ttlAutopurge: true,
    dispose: (spare, _key, reason) => void (reason === 'delete' || close(spare)),
  });

  constructor(readonly site: Site) {}

  async start(command: Command): Promise<RunningCommand> {
    const key = keyOf(command);
    const waiting = this.spares.get(key);
    this.spares.delete(key);
    const spare = await waiting?.catch(() => undefined);
    const running = (spare && !spare.isClosed ? spare : await this.build(command)).run(command);
    if (command.expectAnother)
      void running.ended.then(() => setTimeout(() => this.buildSpare(key, command), spareAfterMs).unref());
    return running;
  }

  async close(): Promise<void> {
    this.isClosing = true;
    await Promise.all([...this.open].map(close));
  }

  private buildSpare(key: string, layout: Layout): void {
    if (!this.isClosing && !this.spares.has(key)) this.spares.set(key, this.build(layout));
  }

  private build(layout: Layout): Promise<Cell> {
    const cell = Cell.build(this.site, layout);
    this.open.add(cell);
    void cell
      .then(({ closed }) => closed)
      .catch((err: unknown) => log.debug({ err }, 'a sandbox was not set up'))
      .finally(() => this.open.delete(cell));
    return cell;
  }
}

function close(cell: Promise<Cell>): Promise<unknown> {
  return cell.then(
    (built) => built.close(),
    () => {},
  );
}
