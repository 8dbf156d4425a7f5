import { EventEmitter, once } from 'node:events';
import { truncate, tail } from '@tenon/contracts';
import type { Ending } from '@tenon/sandbox';
import { maxOutput, noteRoom, notesOn, withNotes } from './output.ts';

const keptCharacters = 200_000;

/** A command that runs beyond its call, with the last of its output. */
export class BackgroundCommand {
  ending?: Ending;
  stop: () => Promise<unknown> = async () => {};
  private kept = '';
  private total = 0;
  private readonly changes = new EventEmitter();

  constructor(
    readonly id: string,
    readonly command: string,
  ) {}

  get state(): string {
    return this.ending?.message ?? 'Still running.';
  }

  add(text: string): void {
    this.total += text.length;
    this.kept += text;
    if (this.kept.length > 2 * keptCharacters) this.kept = tail(this.kept, keptCharacters);
    this.changes.emit('change');
  }

  end(ending: Ending): void {
    this.ending = ending;
    this.changes.emit('change');
  }

  /** Goes by an offset and changes nothing, so that a read repeated after a crash loses no output. */
  async read(offset: number, waitMs: number, signal: AbortSignal): Promise<string> {
    if (!this.ending && offset >= this.total && waitMs > 0) {
      const either = AbortSignal.any([signal, AbortSignal.timeout(waitMs)]);
      await once(this.changes, 'change', { signal: either }).catch(() => signal.throwIfAborted());
    }
    const dropped = this.total - this.kept.length;
    const from = Math.min(Math.max(offset, dropped), this.total);
    const text = truncate(this.kept.slice(from - dropped), maxOutput - noteRoom);
    const next = from + text.length;
    const notes = this.ending ? notesOn({ ...this.ending, code: undefined }) : [this.state];
    if (offset < dropped) notes.unshift(`The first ${dropped} characters are no longer kept.`);
    if (!this.ending || next < this.total) notes.push(`Go on with offset ${next}.`);
    return withNotes(text, notes);
  }
}
