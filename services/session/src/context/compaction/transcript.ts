import { estimateTokens, type Message } from '@tenon/contracts';
import { clip, head } from './clip.ts';

const excerptTokens = 60;

/** Rounds as plain text, which no provider can find malformed, wherever it is split. */
export function transcriptOf(rounds: Message[][]): string[][] {
  return rounds.map((messages) => messages.flatMap(linesOf));
}

function linesOf(message: Message): string[] {
  if (message.role === 'tool')
    return message.results.map(({ status, output }) => `Result (${status}): ${output}`);
  const speaker = message.role === 'user' ? 'User' : 'Assistant';
  return message.parts.flatMap((part) => {
    if (part.type === 'text') return part.text ? [`${speaker}: ${part.text}`] : [];
    if (part.type === 'tool_call') return [`Call: ${part.name} ${JSON.stringify(part.input)}`];
    return part.type === 'image' ? [`${speaker}: (an image)`] : [];
  });
}

/** Packs rounds into pieces of at most this many tokens. Only a round that is larger than that is split. */
export function piecesOf(rounds: readonly string[], tokens: number): string[] {
  const pieces: string[] = [];
  let free = 0;
  for (let rest of rounds) {
    while (rest !== '') {
      const part = head(rest, tokens);
      const size = estimateTokens(part) + 1;
      const joins = size <= free;
      pieces.push(joins ? `${pieces.pop()}\n\n${part}` : part);
      free = (joins ? free : tokens) - size;
      rest = rest.slice(part.length);
    }
  }
  return pieces;
}

/** The fallback that needs no model: how the conversation began and how it went lately, each line shortened. */
export function excerptsOf(earlier: string, lines: readonly string[], tokens: number): string {
  const shortened = lines.map((line) => {
    const start = head(line, line.startsWith('User') ? excerptTokens * 2 : excerptTokens);
    return start === line ? line : `${start}…`;
  });
  return clip([earlier, ...shortened].filter(Boolean).join('\n'), tokens);
}
