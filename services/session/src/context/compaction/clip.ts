import { estimateTokens, type Message, tail, truncate } from '@tenon/contracts';

/** No character is estimated at less than a quarter of a token. */
const mostCharactersPerToken = 4;
const noticeTokens = 16;

/** The longest start of a text that is within this many tokens. */
export function head(text: string, tokens: number): string {
  return truncate(
    text,
    longest(text, tokens, (length) => text.slice(0, length)),
  );
}

function foot(text: string, tokens: number): string {
  const end = (length: number): string => tail(text, length);
  return end(longest(text, tokens, end));
}

function longest(text: string, tokens: number, piece: (length: number) => string): number {
  let length = Math.max(Math.min(text.length, Math.floor(tokens) * mostCharactersPerToken), 0);
  for (let size; length > 0 && (size = estimateTokens(piece(length))) > tokens;) {
    length = Math.floor((length * tokens) / size);
  }
  return length;
}

/** Keeps both ends, since output tends to open with what it is and to close with how it went. */
export function clip(text: string, tokens: number): string {
  if (text.length <= tokens || estimateTokens(text) <= tokens) return text;
  const half = Math.max(tokens - noticeTokens, 0) / 2;
  const [start, end] = [head(text, half), foot(text, half)];
  return `${start}\n[… ${text.length - start.length - end.length} characters left out to save room …]\n${end}`;
}

export interface ResultCaps {
  /** In tokens, for one result and for all the results of one answer. */
  result: number;
  round: number;
}

/** Small results stay whole, and the large ones share what is left of the round's tokens. */
export function capResults(message: Message, caps: ResultCaps): Message {
  if (message.role !== 'tool') return message;
  const sizes = message.results.map(({ output }) => estimateTokens(output)).toSorted((a, b) => a - b);
  let [left, share] = [caps.round, caps.result];
  for (const [index, size] of sizes.entries()) {
    share = Math.min(caps.result, Math.floor(left / (sizes.length - index)));
    if (size > share) break;
    left -= size;
  }
  const results = message.results.map((result) => ({ ...result, output: clip(result.output, share) }));
  return { role: 'tool', results };
}
