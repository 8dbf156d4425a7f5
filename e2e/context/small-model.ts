import type { Asked, Script } from '@tenon/testing';

export const isSummary = ({ system }: Asked): boolean => system.startsWith('Summarize the transcript');
export const isSaving = ({ system }: Asked): boolean => system.startsWith('This part of a conversation');
export const isTurn = (asked: Asked): boolean => !isSummary(asked) && !isSaving(asked);

/** Unlike Tenon's estimate, this counts the protocol's own JSON too, and bytes rather than characters. */
function countTokens({ body: { system, messages, tools } }: Asked): number {
  return Math.ceil(Buffer.byteLength(JSON.stringify([system, messages, tools])) / 3.5);
}

/** A model that reports its counts, and refuses a request whose input and output cap exceed its window. */
export function withWindow(window: number, script: Script): Script & { refused: Asked[] } {
  const refused: Asked[] = [];
  const limited: Script = async (asked) => {
    const input = countTokens(asked);
    const total = input + (asked.body.max_tokens ?? asked.body.max_completion_tokens);
    if (total <= window) {
      const answer = await script(asked);
      return { ...(typeof answer === 'string' ? { text: answer } : answer), usage: { input, output: 10 } };
    }
    refused.push(asked);
    const message =
      asked.protocol === 'anthropic'
        ? `prompt is too long: ${total} tokens > ${window} maximum`
        : `This model's maximum context length is ${window} tokens. However, you requested ${total} tokens.`;
    return { status: 400, message };
  };
  return Object.assign(limited, { refused });
}

export const filler = (words: number): string => 'lorem ipsum dolor amet '.repeat(words / 4).trim();

/** A seeded history of numbered exchanges. */
export function exchanges(count: number, words: number): object[] {
  return Array.from({ length: count }, (_, n) => [
    { role: 'user', content: `question-${n}. ${filler(words)}` },
    { role: 'assistant', content: `answer-${n}.` },
  ]).flat();
}
