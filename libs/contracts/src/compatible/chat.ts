import { z } from 'zod';
import { ReasoningEffort } from '../providers.ts';
import { Fields, ModelName, openUnion, textOr, TokenCap } from './wire.ts';

const Content = textOr(
  openUnion([
    z.looseObject({ type: z.literal('text'), text: z.string() }),
    z.looseObject({ type: z.literal('refusal'), refusal: z.string() }),
    z.looseObject({ type: z.literal('image_url'), image_url: z.looseObject({ url: z.string() }) }),
  ]),
);

const ToolCall = z.looseObject({
  id: z.string(),
  function: z.looseObject({ name: z.string(), arguments: z.string() }),
  extra_content: Fields.nullish(),
});

const Message = z.discriminatedUnion('role', [
  z.looseObject({ role: z.enum(['system', 'developer', 'user']), content: Content }),
  z.looseObject({
    role: z.literal('assistant'),
    content: Content.nullish(),
    refusal: z.string().nullish(),
    reasoning_content: z.string().nullish(),
    thinking_blocks: z.array(Fields).nullish().describe('Signed thinking, as an answer gave it.'),
    tool_calls: z.array(ToolCall).nullish(),
  }),
  z.looseObject({ role: z.literal('tool'), tool_call_id: z.string(), content: Content }),
]);

export const FunctionFields = {
  name: z.string().min(1),
  description: z.string().nullish(),
  parameters: Fields.nullish(),
  strict: z.boolean().nullish(),
};

export const SchemaFields = {
  name: z.string().optional(),
  description: z.string().optional(),
  schema: Fields,
  strict: z.boolean().nullish(),
};

export const ToolMode = z.enum(['auto', 'none', 'required']);

export const ChatRequest = z.looseObject({
  model: ModelName,
  messages: z.array(Message).min(1),
  stream: z.boolean().nullish(),
  stream_options: z.looseObject({ include_usage: z.boolean().nullish() }).nullish(),
  max_tokens: TokenCap.nullish(),
  max_completion_tokens: TokenCap.nullish(),
  n: z.int().min(1).max(16).nullish(),
  temperature: z.number().nullish(),
  top_p: z.number().nullish(),
  stop: textOr(z.string()).nullish(),
  reasoning_effort: ReasoningEffort.nullish(),
  // A provider would take these, but what they ask for could not be handed back.
  functions: z.null('Use `tools` instead').optional(),
  logprobs: z.literal(false, 'Log probabilities are not supported').nullish(),
  audio: z.null('Audio output is not supported').optional(),
  tools: z
    .array(
      openUnion([z.looseObject({ type: z.literal('function'), function: z.looseObject(FunctionFields) })]),
    )
    .nullish(),
  tool_choice: z
    .union([
      z.string().pipe(ToolMode),
      openUnion([z.looseObject({ type: z.literal('function'), function: z.object({ name: z.string() }) })]),
    ])
    .nullish(),
  parallel_tool_calls: z.boolean().nullish(),
  response_format: z
    .discriminatedUnion('type', [
      z.object({ type: z.enum(['text', 'json_object']) }),
      z.object({ type: z.literal('json_schema'), json_schema: z.object(SchemaFields) }),
    ])
    .nullish(),
});
export type ChatRequest = z.infer<typeof ChatRequest>;
