import { z } from 'zod';
import { allow } from '../caller.ts';
import { Timestamp } from '../ids.ts';
import { route } from '../route.ts';
import { MessagesRequest, TokenCountRequest } from './anthropic.ts';
import { ChatRequest } from './chat.ts';
import { ResponsesRequest } from './responses.ts';
import { ModelName } from './wire.ts';

/** A model of this name is a whole run of that agent. */
export const agentPrefix = 'agent:';

const Fault = z.looseObject({ type: z.string(), message: z.string(), code: z.string() });

const compatible = {
  service: 'gateway',
  roles: allow.users,
  method: 'POST',
  error: z.looseObject({ error: Fault }).meta({ id: 'CompatibleError' }),
} as const;

const answering = {
  ...compatible,
  produces: ['text/event-stream'],
  headers: ['Idempotency-Key', 'X-Tenon-Session'],
} as const;

export const createChatCompletion = route({
  ...answering,
  name: 'createChatCompletion',
  path: '/v1/chat/completions',
  summary: 'Ask a model or an agent, in OpenAI’s Chat Completions protocol',
  body: ChatRequest,
  response: z.looseObject({}).describe('A chat completion, as OpenAI defines it.'),
});

export const createResponse = route({
  ...answering,
  name: 'createResponse',
  path: '/v1/responses',
  summary: 'Ask a model or an agent, in OpenAI’s Responses protocol',
  body: ResponsesRequest,
  response: z.looseObject({}).describe('A response, as OpenAI defines it.'),
});

export const createMessage = route({
  ...answering,
  name: 'createMessage',
  path: '/v1/messages',
  summary: 'Ask a model or an agent, in Anthropic’s Messages protocol',
  body: MessagesRequest,
  response: z.looseObject({}).describe('A message, as Anthropic defines it.'),
});

export const countMessageTokens = route({
  ...compatible,
  name: 'countMessageTokens',
  path: '/v1/messages/count_tokens',
  summary: 'Estimate the input tokens of a request, without calling a provider',
  body: TokenCountRequest,
  response: z.object({ input_tokens: z.int() }),
});

const Text = z.string('Expected text. Token ids are not supported').min(1);

export const createEmbeddings = route({
  ...compatible,
  name: 'createEmbeddings',
  path: '/v1/embeddings',
  summary: 'Embed texts, in OpenAI’s protocol',
  body: z.looseObject({
    model: z.string().min(1).max(300),
    input: z.union([Text, z.array(Text).min(1).max(2048)]),
    encoding_format: z.enum(['float', 'base64']).nullish(),
    dimensions: z.int().min(1).max(16_000).nullish(),
  }),
  response: z.object({
    object: z.literal('list'),
    model: z.string(),
    data: z.array(
      z.object({
        object: z.literal('embedding'),
        index: z.int(),
        embedding: z.union([z.array(z.number()), z.string()]),
      }),
    ),
    usage: z.object({ prompt_tokens: z.int(), total_tokens: z.int() }),
  }),
});

/** The fields of both vendors' model objects, which do not collide. */
export const ListedModel = z
  .object({
    id: z.string(),
    object: z.literal('model'),
    created: z.int(),
    owned_by: z.string(),
    type: z.literal('model'),
    display_name: z.string(),
    created_at: Timestamp,
    max_input_tokens: z.int().nullable(),
    max_tokens: z.int().nullable(),
    kind: z.enum(['chat', 'embedding', 'agent']),
    aliases: z.array(z.string()),
  })
  .meta({ id: 'Model' });
export type ListedModel = z.infer<typeof ListedModel>;

export const listModels = route({
  ...compatible,
  name: 'listModels',
  method: 'GET',
  path: '/v1/models',
  summary: 'List the models and agents that can be asked, for either vendor’s SDK',
  response: z.object({
    object: z.literal('list'),
    data: z.array(ListedModel),
    has_more: z.literal(false),
    first_id: z.string().nullable(),
    last_id: z.string().nullable(),
  }),
});

export const getModel = route({
  ...compatible,
  name: 'getModel',
  method: 'GET',
  path: '/v1/models/{id}',
  summary: 'Read one model or agent of that list',
  params: z.object({ id: ModelName }),
  response: ListedModel,
});
