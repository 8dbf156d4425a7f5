export const chunkLength = 1500;
const overlap = 150;

/** From best to worst: before a heading, or after a paragraph, a line, a sentence or a word. */
const breaks = [/\n(?=#{1,6} )/g, /\n\s*\n/g, /\n/g, /[.!?]\s|[。！？]/g, /[\s，、；]/g];

/** Cuts text into passages at its best breaks. A cut inside a paragraph repeats a little of what came before. */
export function* chunksOf(text: string): Generator<string> {
  if (text.length <= chunkLength) return yield text;
  for (let start = 0; start < text.length;) {
    const { end, next } = cut(text, start);
    const chunk = text.slice(start, end).trim();
    if (chunk) yield chunk;
    start = next;
  }
}

function cut(text: string, start: number): { end: number; next: number } {
  const limit = start + chunkLength;
  if (limit >= text.length) return { end: text.length, next: text.length };
  const earliest = start + chunkLength / 2;
  const window = text.slice(earliest, limit);
  for (const [rank, pattern] of breaks.entries()) {
    const last = [...window.matchAll(pattern)].at(-1);
    if (!last) continue;
    const end = earliest + last.index + last[0].length;
    const wordStart = text.slice(end - overlap, end).search(/[\s。！？，]/) + 1;
    return { end, next: rank < 2 ? end : betweenCharacters(text, end - overlap + wordStart) };
  }
  return { end: betweenCharacters(text, limit), next: betweenCharacters(text, limit - overlap) };
}

function betweenCharacters(text: string, index: number): number {
  return (text.codePointAt(index - 1) ?? 0) > 0xff_ff ? index - 1 : index;
}
