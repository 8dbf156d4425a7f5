import { z } from 'zod';
import { Id } from './ids.ts';
import { limits } from './input.ts';

const Opaque = z
  .record(z.string(), z.unknown())
  .describe('The provider’s own fields, which are replayed to it unchanged.');

export const TextPart = z.object({ type: z.literal('text'), text: z.string(), opaque: Opaque.optional() });

export const ImagePart = z.strictObject({
  type: z.literal('image'),
  media_type: z.enum(['image/png', 'image/jpeg', 'image/gif', 'image/webp']),
  data: z
    .base64()
    .min(1)
    .refine((data) => data.length * 0.75 <= limits.uploadBytes, {
      error: 'An image may be 20 MiB at most',
      params: { too_large: true },
    }),
});
export type ImagePart = z.infer<typeof ImagePart>;

export const ReasoningPart = z.object({
  type: z.literal('reasoning'),
  text: z.string(),
  opaque: Opaque.optional(),
});

export const ToolCallPart = z.object({
  type: z.literal('tool_call'),
  call_id: z.string().describe('Tenon’s own id. Providers repeat theirs.'),
  provider_id: z.string().optional(),
  name: z.string(),
  input: z.record(z.string(), z.unknown()),
  malformed: z
    .object({ reason: z.string(), text: z.string() })
    .optional()
    .describe('The arguments could not be read. The call never runs, and `input` is empty.'),
  opaque: Opaque.optional(),
});
export type ToolCallPart = z.infer<typeof ToolCallPart>;

/** A block that only its provider understands, such as redacted thinking. */
export const OpaquePart = z.object({ type: z.literal('opaque'), opaque: Opaque });

export const UserPart = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('text'), text: z.string() }),
  ImagePart,
]);
export type UserPart = z.infer<typeof UserPart>;

export const InputPart = z.discriminatedUnion('type', [
  ...UserPart.options,
  z.strictObject({ type: z.literal('file'), file_id: Id }),
]);
export type InputPart = z.infer<typeof InputPart>;

export const AssistantPart = z.discriminatedUnion('type', [
  TextPart,
  ReasoningPart,
  ToolCallPart,
  OpaquePart,
]);
export type AssistantPart = z.infer<typeof AssistantPart>;

export const ToolResult = z.object({
  status: z.enum(['ok', 'error', 'denied', 'cancelled', 'unknown']),
  output: z.string(),
  images: z.array(ImagePart).optional(),
  raw: z
    .record(z.string(), z.unknown())
    .optional()
    .describe('An MCP server’s own result, for a call through /mcp.'),
});
export type ToolResult = z.infer<typeof ToolResult>;

export type Message =
  | { role: 'user'; parts: UserPart[] }
  | { role: 'assistant'; parts: AssistantPart[]; model?: string; epoch?: string }
  | { role: 'tool'; results: (ToolResult & { call_id: string })[] };

export function textOf(parts: readonly (InputPart | AssistantPart)[]): string {
  return parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
}

export function toolCallsOf(parts: readonly AssistantPart[]): ToolCallPart[] {
  return parts.filter((part) => part.type === 'tool_call');
}

export function toParts<Part extends { type: string }>(
  content: string | Part[],
): (Part | { type: 'text'; text: string })[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

function contentOf<Part extends InputPart>(
  part: z.ZodType<Part, Part>,
): z.ZodType<string | Part[], string | Part[]> {
  return z
    .union([z.string(), z.array(part).max(100)])
    .refine((content) => toParts(content).some((part) => part.type !== 'text' || part.text.trim() !== ''), {
      error: 'The message is empty',
    })
    .refine((content) => new TextEncoder().encode(textOf(toParts(content))).length <= limits.messageBytes, {
      error: 'A message may hold 1 MiB of text at most',
      params: { too_large: true },
    });
}

/** What a caller sends as one message: text, or parts. */
export const Content = contentOf(UserPart);

/** A run's input may also name uploaded files. */
export const RunInput = contentOf(InputPart).refine(
  (content) => toParts(content).filter((part) => part.type === 'file').length <= 20,
  { error: 'A message may name 20 files at most' },
);
