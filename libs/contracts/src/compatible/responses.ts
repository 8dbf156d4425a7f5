import { z } from 'zod';
import { ReasoningEffort } from '../providers.ts';
import { FunctionFields, SchemaFields, ToolMode } from './chat.ts';
import { ModelName, textOr, TokenCap } from './wire.ts';

// No provider is spoken to in this protocol, so a type that is not listed here has nowhere to go.

const Content = textOr(
  z.discriminatedUnion('type', [
    z.object({ type: z.enum(['input_text', 'output_text']), text: z.string() }),
    z.object({ type: z.literal('refusal'), refusal: z.string() }),
    z.object({ type: z.literal('input_image'), image_url: z.string() }),
  ]),
);

const Texts = z.array(z.object({ text: z.string() })).nullish();

const Item = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('message').optional(),
    role: z.enum(['system', 'developer', 'user', 'assistant']),
    content: Content,
  }),
  z.object({
    type: z.literal('function_call'),
    call_id: z.string(),
    name: z.string(),
    arguments: z.string(),
  }),
  z.object({ type: z.literal('function_call_output'), call_id: z.string(), output: Content }),
  z.object({
    type: z.literal('reasoning'),
    summary: Texts,
    content: Texts,
    encrypted_content: z.string().nullish(),
  }),
]);

const unstored = 'Tenon does not store responses or prompts. Send the whole conversation in `input`';

export const ResponsesRequest = z.looseObject({
  model: ModelName,
  input: z.union([z.string(), z.array(Item).min(1)]),
  instructions: z.string().nullish(),
  previous_response_id: z.string().max(256).nullish().describe('For an agent: continues that session.'),
  conversation: z.null(unstored).optional(),
  prompt: z.null(unstored).optional(),
  background: z.literal(false, 'Background responses are not supported').nullish(),
  stream: z.boolean().nullish(),
  max_output_tokens: TokenCap.nullish(),
  temperature: z.number().nullish(),
  top_p: z.number().nullish(),
  reasoning: z.object({ effort: ReasoningEffort.nullish() }).nullish(),
  tools: z
    .array(z.object({ type: z.literal('function', 'Only function tools are supported'), ...FunctionFields }))
    .nullish(),
  tool_choice: z
    .union([z.string().pipe(ToolMode), z.object({ type: z.literal('function'), name: z.string() })])
    .nullish(),
  parallel_tool_calls: z.boolean().nullish(),
  text: z
    .object({
      verbosity: z.string().nullish(),
      format: z
        .discriminatedUnion('type', [
          z.object({ type: z.enum(['text', 'json_object']) }),
          z.object({ type: z.literal('json_schema'), ...SchemaFields }),
        ])
        .nullish(),
    })
    .nullish(),
});
export type ResponsesRequest = z.infer<typeof ResponsesRequest>;
