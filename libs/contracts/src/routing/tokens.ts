import type { Prompt, RawMessage } from '../models.ts';

const tokensPerImage = 1600;
const tokensPerMessage = 4;

/** A guess that needs no tokenizer: four ASCII characters make a token, and any other most of one. */
export function estimateTokens(text: string): number {
  const wide = /[^\t-~]/.test(text) ? text.replaceAll(/[\t-~]+/g, '').length : 0;
  return Math.ceil((text.length - wide) / 4 + wide * 0.75);
}

export function estimateMessage(message: RawMessage): number {
  const counts =
    message.role === 'tool'
      ? message.results.map(
          ({ output, images = [] }) => estimateTokens(output) + images.length * tokensPerImage,
        )
      : message.parts.map((part) => {
          if (part.type === 'text' || part.type === 'reasoning') return estimateTokens(part.text);
          if (part.type === 'tool_call') return estimateTokens(part.name + JSON.stringify(part.input));
          return part.type === 'opaque' ? estimateTokens(JSON.stringify(part.opaque)) : tokensPerImage;
        });
  return counts.reduce((sum, count) => sum + count, tokensPerMessage);
}

export function estimatePrompt({
  system,
  tools,
  messages,
}: Pick<Prompt<RawMessage>, 'system' | 'tools' | 'messages'>): number {
  const head = estimateTokens(system) + (tools.length > 0 ? estimateTokens(JSON.stringify(tools)) : 0);
  return messages.reduce((sum, message) => sum + estimateMessage(message), head);
}
