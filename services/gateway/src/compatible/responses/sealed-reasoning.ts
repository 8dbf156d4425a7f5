import type { AssistantPart } from '@tenon/contracts';
import type { Block } from '../dialect.ts';

// A reasoning item's `encrypted_content` carries what Anthropic has signed or encrypted, under one of these
// prefixes. Content without one is OpenAI's own, which no provider here could read.
const signed = 'signature:';
const redacted = 'redacted:';

export function sealReasoning(block: Block): string | undefined {
  if (block.type === 'reasoning') return block.signature && signed + block.signature;
  return block.type === 'opaque' && block.opaque.type === 'redacted_thinking'
    ? redacted + String(block.opaque.data)
    : undefined;
}

export function unsealReasoning(text: string, sealed: string): AssistantPart[] {
  if (sealed.startsWith(signed))
    return [{ type: 'reasoning', text, opaque: { signature: sealed.slice(signed.length) } }];
  if (sealed.startsWith(redacted))
    return [{ type: 'opaque', opaque: { type: 'redacted_thinking', data: sealed.slice(redacted.length) } }];
  return text && !sealed ? [{ type: 'reasoning', text, opaque: { field: 'reasoning_content' } }] : [];
}
