import { tail, truncate } from '@tenon/contracts';
import type { Ending } from '@tenon/sandbox';

/** The most characters of a result that the model is given. */
export const maxOutput = 50_000;

/** Left for the notes in square brackets. */
export const noteRoom = 3000;

const maxLive = 1_000_000;
const liveEveryMs = 25;

/** Leaves out the middle of a long text. `where` says where the whole of it is. */
export function keepEnds(text: string, kept: { head: number; tail: number }, where: string = ''): string {
  const excess = text.length - kept.head - kept.tail;
  if (excess <= 0) return text;
  return `${truncate(text, kept.head)}\n[${excess} characters are left out.${where}]\n${tail(text, kept.tail)}`;
}

/** To what a result may hold. */
export function shorten(text: string, where?: string): string {
  const half = (maxOutput - noteRoom) / 2;
  return keepEnds(text, { head: half, tail: half }, where);
}

export function withNotes(output: string, notes: string[]): string {
  const lineEnd = output === '' || output.endsWith('\n') || notes.length === 0 ? '' : '\n';
  return output + lineEnd + notes.map((note) => `[${note}]`).join('\n');
}

/** What is worth saying of how a command ended. */
export function notesOn({ code, message, refusals }: Ending): string[] {
  return [...refusals.map((refusal) => `Network: ${refusal}`), ...(code === 0 ? [] : [message])];
}

/** Shows output as it comes: the first at once, then in batches, and never without end. */
export class LiveOutput {
  private waiting = '';
  private room = maxLive;
  private timer?: NodeJS.Timeout;

  constructor(private readonly emit: (text: string) => void) {}

  add(text: string): void {
    if (this.room < 0) return;
    this.waiting += truncate(text, this.room);
    if ((this.room -= text.length) < 0) this.waiting += '\n[The rest is not shown live.]\n';
    if (!this.timer) this.send();
  }

  end(): void {
    this.send();
    clearTimeout(this.timer);
  }

  private send(): void {
    clearTimeout(this.timer);
    this.timer = this.waiting === '' ? undefined : setTimeout(() => this.send(), liveEveryMs);
    if (this.waiting !== '') this.emit(this.waiting);
    this.waiting = '';
  }
}
