export type NamedSecret = readonly [name: string, value: string];

/** Takes secrets out of text that comes in pieces. What could be the start of one is held until the rest is known. */
export class Redactor {
  private held = '';
  private readonly secrets: NamedSecret[];

  constructor(secrets: readonly NamedSecret[]) {
    // Longest first, so that a secret that contains another goes whole.
    this.secrets = secrets
      .filter(([, value]) => value !== '')
      .toSorted(([, a], [, b]) => b.length - a.length);
  }

  push(piece: string): string {
    return this.release(this.held + piece, false);
  }

  end(): string {
    return this.release(this.held, true);
  }

  private release(text: string, isLast: boolean): string {
    const found = this.secrets.map(([name, value]) => ({ name, value, at: -1 }));
    let released = '';
    for (let position = 0; ;) {
      for (const secret of found) {
        if (secret.at < position) secret.at = nextStart(text, secret.value, position, isLast);
      }
      const at = Math.min(text.length, ...found.map((secret) => secret.at));
      released += text.slice(position, at);
      const first = found.find((secret) => secret.at === at);
      if (!first || !text.startsWith(first.value, at)) {
        this.held = text.slice(at);
        return released;
      }
      released += `[secret ${first.name}]`;
      position = at + first.value.length;
    }
  }
}

/** Where a value next occurs, whole or cut off by the end of the text. The text's length if nowhere. */
function nextStart(text: string, value: string, from: number, wholeOnly: boolean): number {
  const whole = text.indexOf(value, from);
  if (whole !== -1) return whole;
  if (wholeOnly) return text.length;
  let at = Math.max(from, text.length - value.length + 1);
  while (at < text.length && !(text[at] === value[0] && value.startsWith(text.slice(at)))) at++;
  return at;
}
