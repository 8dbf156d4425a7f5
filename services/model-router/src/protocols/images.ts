import type { Prompt, RawMessage } from '@tenon/contracts';

const notice = '[An image was left out here, because this model cannot see images.]';

/** Tells the model where each image was, so that it does not answer as if there had been none. */
export function withoutImages(prompt: Prompt<RawMessage>): { prompt: Prompt<RawMessage>; dropped: number } {
  let dropped = 0;
  const drop = (): string => {
    dropped++;
    return notice;
  };
  const messages = prompt.messages.map((message): RawMessage => {
    if (message.role === 'assistant') return message;
    if (message.role === 'user')
      return {
        ...message,
        parts: message.parts.map((part) => (part.type === 'text' ? part : { type: 'text', text: drop() })),
      };
    const results = message.results.map(({ images = [], ...result }) => ({
      ...result,
      output: [result.output, ...images.map(drop)].join('\n'),
    }));
    return { ...message, results };
  });
  if (dropped === 0) return { prompt, dropped };
  // A client's own messages hold the same images.
  const passthrough = prompt.passthrough && {
    ...prompt.passthrough,
    verbatim: { tools: prompt.passthrough.verbatim?.tools },
  };
  return { prompt: { ...prompt, messages, passthrough }, dropped };
}
