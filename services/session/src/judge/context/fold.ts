import { truncate } from '@tenon/contracts';

/** A line as it is, or lines that stood `back` lines earlier. A repeat can run into itself. */
export type Stretch = string | { back: number; length: number };

/** Below this, the note would save too little to be worth reading. */
const leastCharacters = 200;
const mostStartsTried = 8;

/** Finds repeats greedily, as LZ77 does with bytes. */
export function findRepeats(lines: readonly string[]): Stretch[] {
  const seenAt = new Map<string, number[]>();
  const stretches: Stretch[] = [];
  for (let at = 0; at < lines.length;) {
    const line = lines[at] ?? '';
    const starts = seenAt.get(line) ?? [];
    let best = { back: 0, length: 0 };
    for (const start of starts) {
      let length = 0;
      while (at + length < lines.length && lines[start + length] === lines[at + length]) length++;
      if (length > best.length) best = { back: at - start, length };
    }
    const saves = lines.slice(at, at + best.length).join('\n').length >= leastCharacters;
    stretches.push(saves ? best : line);
    seenAt.set(line, [...starts.slice(1 - mostStartsTried), at]);
    at += saves ? best.length : 1;
  }
  return stretches;
}

/** Replaces each repeat with a note of what it repeats. Every line still stands once, and nothing else is lost. */
export function foldRepeats(text: string): string {
  const lines = text.split('\n');
  let at = 0;
  const folded = findRepeats(lines).map((stretch) => {
    const from = at;
    at += typeof stretch === 'string' ? 1 : stretch.length;
    if (typeof stretch === 'string') return stretch;
    const { back, length } = stretch;
    if (back === 1) return `[The line above, ${length} more times.]`;
    if (back <= length) return `[The ${back} lines above repeat, for ${length} more lines.]`;
    const first = lines.slice(from, at).find((line) => line.trim() !== '') ?? '';
    return `[${length} lines as from line ${from - back + 1}: ${truncate(first.trim(), 60)}]`;
  });
  return folded.join('\n');
}
