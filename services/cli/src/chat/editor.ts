import type { SlashCommand } from '@tenon/contracts';
import type { Key } from 'ink';
import { printable } from '../client/printable.ts';

const graphemes = new Intl.Segmenter();

export function firstCharacter(text: string): string {
  return graphemes.segment(text).containing(0)?.segment ?? '';
}

function lastCharacter(text: string): string {
  return graphemes.segment(text).containing(text.length - 1)?.segment ?? '';
}

/** The commands that a draft could become. */
export function suggestions(draft: string, commands: SlashCommand[]): SlashCommand[] {
  const [, name, space] = /^\/([a-z-]*)( \S*)?$/.exec(draft) ?? [];
  return commands.filter(
    (command) => name !== undefined && (space ? command.name === name : command.name.startsWith(name)),
  );
}

/** The line that is being typed, as the text on each side of the cursor, with the usual keys of a shell. */
export class Editor {
  before: string = '';
  after: string = '';
  private readonly history: string[] = [];
  /** How far back in the history the line is from, and the line that was left for it. */
  private back = { steps: 0, draft: '' };

  get text(): string {
    return this.before + this.after;
  }

  set(before: string, after: string = ''): void {
    this.before = before;
    this.after = after;
  }

  insert(text: string): void {
    this.before += printable(text.replaceAll(/\r\n?/g, '\n'));
  }

  /** The finished line, or nothing if it is empty or a backslash asks for a line break. */
  enter(): string | undefined {
    if (this.before.endsWith('\\')) return void (this.before = `${this.before.slice(0, -1)}\n`);
    const line = this.text.trim();
    if (line) this.history.push(line);
    this.back = { steps: 0, draft: '' };
    this.set('');
    return line || undefined;
  }

  complete(commands: SlashCommand[]): void {
    const lines = suggestions(this.text, commands)
      .flatMap(({ name, choices }) =>
        this.text.includes(' ') ? choices.map((choice) => `/${name} ${choice}`) : `/${name} `,
      )
      .filter((line) => line.startsWith(this.text));
    let [shared = this.text] = lines;
    while (!lines.every((line) => line.startsWith(shared))) shared = shared.slice(0, -1);
    this.set(shared);
  }

  press(input: string, key: Partial<Key>): void {
    const { before, after } = this;
    const control = key.ctrl ? input : '';
    const [left, right] = [lastCharacter(before), firstCharacter(after)];
    const shorter = before.slice(0, before.length - left.length);
    if (key.backspace) this.set(shorter, after);
    else if (key.delete || control === 'd') this.set(before, after.slice(right.length));
    else if (key.leftArrow || control === 'b') this.set(shorter, left + after);
    else if (key.rightArrow || control === 'f') this.set(before + right, after.slice(right.length));
    else if (key.home || control === 'a') this.set('', this.text);
    else if (key.end || control === 'e') this.set(this.text);
    else if (control === 'u') this.set('', after);
    else if (control === 'k') this.set(before);
    else if (control === 'w') this.set(before.slice(0, before.trimEnd().search(/(?<!\S)\S*$/)), after);
    else if (key.upArrow) this.recall(1);
    else if (key.downArrow) this.recall(-1);
    else if (!key.ctrl && !key.meta) this.insert(input);
  }

  private recall(direction: number): void {
    const steps = this.back.steps + direction;
    if (steps < 0 || steps > this.history.length) return;
    this.back = { steps, draft: this.back.steps === 0 ? this.text : this.back.draft };
    this.set(this.history[this.history.length - steps] ?? this.back.draft);
  }
}
