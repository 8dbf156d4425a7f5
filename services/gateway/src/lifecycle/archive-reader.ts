import { messageOf, validate, type WorkspaceEntry } from '@tenon/contracts';
import { Marker, refuseArchive } from './archive-format.ts';

type Sink<Item> = (items: Item[]) => Promise<unknown>;

export interface Destination {
  table(name: string, columns: string[]): Promise<Sink<string>>;
  workspace(name: { owner: string; name: string }): Promise<Sink<WorkspaceEntry>>;
}

export interface Tally {
  rows: number;
  workspaces: number;
  warnings: string[];
}

const batchLength = 2 ** 20;

/** Collects one section's items, and passes them on about a megabyte at a time. */
class Batch<Item> {
  private items: Item[] = [];
  private length = 0;

  constructor(private readonly sink: Sink<Item>) {}

  /** Returns whether it is full. */
  add(item: Item, length: number): boolean {
    this.items.push(item);
    return (this.length += length) >= batchLength;
  }

  async flush(): Promise<void> {
    const { items } = this;
    [this.items, this.length] = [[], 0];
    if (items.length > 0) await this.sink(items);
  }
}

/** Reads the lines that follow the header. Rows go on as text: Postgres parses them anyway. */
export class ArchiveReader {
  private readonly tally: Tally = { rows: 0, workspaces: 0, warnings: [] };
  private rows?: Batch<string>;
  private entries?: Batch<WorkspaceEntry>;
  private number = 1;
  private ended = false;

  constructor(private readonly destination: Destination) {}

  async read(lines: string[]): Promise<void> {
    for (const line of lines) {
      this.number++;
      if (line.trim() === '') continue;
      if (this.ended) this.refuse('follows the end');
      if (!line.startsWith('[')) await this.readMarker(line);
      else if (!this.rows) this.refuse('is a row of no table');
      else {
        this.tally.rows++;
        if (this.rows.add(line, line.length)) await this.rows.flush();
      }
    }
  }

  finish(): Tally {
    return this.ended ? this.tally : refuseArchive('it is cut short');
  }

  private async readMarker(line: string): Promise<void> {
    const marker = this.parse(line);
    if ('kind' in marker) {
      if (!this.entries) this.refuse('is a file of no workspace');
      if (marker.kind === 'unreadable' && this.tally.warnings.length < 100)
        this.tally.warnings.push(`The export could not read "${marker.path}" in a workspace.`);
      if (this.entries.add(marker, line.length)) await this.entries.flush();
      return;
    }
    await (this.rows ?? this.entries)?.flush();
    this.rows = this.entries = undefined;
    if ('table' in marker) this.rows = new Batch(await this.destination.table(marker.table, marker.columns));
    else if ('end' in marker) this.ended = true;
    else {
      this.tally.workspaces++;
      this.entries = new Batch(await this.destination.workspace(marker.workspace));
    }
  }

  private parse(line: string): ReturnType<typeof Marker.parse> {
    try {
      return validate(Marker, JSON.parse(line), 'line');
    } catch (error) {
      return this.refuse(`is not valid (${messageOf(error)})`);
    }
  }

  private refuse(fault: string): never {
    return refuseArchive(`line ${this.number} ${fault}`);
  }
}
