import { z } from 'zod';
import { ReasoningEffort } from '../providers.ts';
import { Fields, ModelName, openUnion, textOr, TokenCap } from './wire.ts';

const Text = z.looseObject({ type: z.literal('text'), text: z.string() });

const Image = z.looseObject({
  type: z.literal('image'),
  source: openUnion([
    z.looseObject({ type: z.literal('base64'), media_type: z.string(), data: z.string() }),
    z.looseObject({ type: z.literal('url'), url: z.string() }),
  ]),
});

const Block = openUnion([
  Text,
  Image,
  z.looseObject({ type: z.literal('thinking'), thinking: z.string(), signature: z.string().optional() }),
  z.looseObject({ type: z.literal('redacted_thinking'), data: z.string() }),
  z.looseObject({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: Fields }),
  z.looseObject({
    type: z.literal('tool_result'),
    tool_use_id: z.string(),
    content: textOr(openUnion([Text, Image])).optional(),
    is_error: z.boolean().optional(),
  }),
]);

const Tool = z
  .looseObject({
    type: z.string().nullish().describe('Absent or "custom", unless the provider defines the tool.'),
    name: z.string().min(1).optional(),
    description: z.string().optional(),
    input_schema: Fields.optional(),
    strict: z.boolean().optional(),
  })
  .refine(({ type, name, input_schema }) => (type ?? 'custom') !== 'custom' || (name && input_schema), {
    error: 'A tool needs a name and an input_schema',
  });

const oneAtATime = { disable_parallel_tool_use: z.boolean().optional() };

export const TokenCountRequest = z.looseObject({
  model: ModelName,
  system: textOr(Text).nullish(),
  messages: z
    .array(z.looseObject({ role: z.enum(['user', 'assistant', 'system']), content: textOr(Block) }))
    .min(1),
  tools: z.array(Tool).nullish(),
});
export type TokenCountRequest = z.infer<typeof TokenCountRequest>;

export const MessagesRequest = TokenCountRequest.extend({
  max_tokens: TokenCap,
  stream: z.boolean().nullish(),
  temperature: z.number().nullish(),
  top_p: z.number().nullish(),
  stop_sequences: z.array(z.string()).nullish(),
  thinking: z.looseObject({ type: z.string(), budget_tokens: TokenCap.optional() }).nullish(),
  tool_choice: z
    .discriminatedUnion('type', [
      z.object({ type: z.enum(['auto', 'any', 'none']), ...oneAtATime }),
      z.object({ type: z.literal('tool'), name: z.string(), ...oneAtATime }),
    ])
    .nullish(),
  output_config: z
    .looseObject({
      effort: ReasoningEffort.nullish(),
      format: z.looseObject({ type: z.literal('json_schema'), schema: Fields }).nullish(),
    })
    .nullish(),
});
export type MessagesRequest = z.infer<typeof MessagesRequest>;
