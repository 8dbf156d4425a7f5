import { z } from 'zod';
import { allow } from './caller.ts';
import { documentApi, type DocumentKind } from './documents.ts';
import { HttpUrl } from './hosts.ts';
import { SecretText } from './secrets.ts';

export const ModelRef = z.string().min(1).max(300).describe('provider:model, or a model id that is unique');

export const ReasoningEffort = z.enum(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']);
export type ReasoningEffort = z.infer<typeof ReasoningEffort>;

export const Thinking = z
  .union([z.boolean(), z.int().min(1).max(1_000_000), z.literal('adaptive')])
  .describe('On, off, a budget in tokens, or left to the model. Unset sends nothing.');
export type Thinking = z.infer<typeof Thinking>;

/** The body fields that decide what a call costs. Only the router writes them. */
export const routerFields: readonly string[] = [
  'model',
  'models',
  'fallbacks',
  'messages',
  'system',
  'input',
  'tools',
  'stream',
  'stream_options',
  'max_tokens',
  'max_completion_tokens',
  'max_output_tokens',
  'max_new_tokens',
  'n_predict',
  'n',
  'best_of',
];

const Price = z.number().min(0).max(1_000_000);
const Tokens = z.int().min(1).max(100_000_000);
const Milliseconds = z.int().min(1).max(86_400_000);

const HeaderValue = SecretText.regex(/^\s*[\t -~]*\s*$/, 'Use one line of ASCII text');

/** What a provider and each of its models may both set. The model's wins. */
const extras = {
  headers: z
    .record(z.string(), HeaderValue)
    .superRefine((headers, context) => {
      const framing = /^(host|connection|content-length|transfer-encoding|upgrade|keep-alive|expect)$/i;
      for (const name of Object.keys(headers).filter(
        (key) => !/^[\w-]{1,100}$/.test(key) || framing.test(key),
      ))
        context.addIssue({ code: 'custom', path: [name], message: 'This header cannot be set' });
    })
    .optional(),
  body: z
    .record(z.string(), z.unknown())
    .superRefine((body, context) => {
      for (const field of routerFields.filter((name) => name in body))
        context.addIssue({ code: 'custom', path: [field], message: 'Tenon sets this field itself' });
    })
    .optional()
    .describe('Further fields of every request.'),
  timeouts: z
    .strictObject({
      first_token_ms: Milliseconds.optional(),
      idle_ms: Milliseconds.optional(),
      total_ms: Milliseconds.optional(),
      queue_ms: Milliseconds.optional().describe('How long a call waits for its turn under max_concurrency.'),
    })
    .optional(),
};

export const ModelSpec = z
  .strictObject({
    kind: z.enum(['chat', 'embedding']).default('chat'),
    context: z
      .union([
        Tokens,
        z.string().regex(/^(?=.*[1-9])\d{1,9}(\.\d+)?[kKmM]?$/, 'Expected tokens, such as 8192, 200k or 1M'),
      ])
      .optional()
      .describe('The window that the provider serves, which may be less than the model’s own.'),
    max_output_tokens: Tokens.optional().describe('No call asks for more.'),
    pricing: z
      .strictObject({
        input: Price,
        output: Price.default(0),
        cache_read: Price.optional(),
        cache_write: Price.optional(),
        search: Price.optional().describe('US dollars per thousand searches.'),
      })
      .optional()
      .describe(
        'US dollars per million tokens. Cached tokens cost the input price unless they have their own.',
      ),
    vision: z.boolean().optional().describe('If false, each image is replaced by a notice.'),
    image_tokens: Tokens.optional().describe('The most that one image can count for. 5000 unless set.'),
    thinking: Thinking.optional(),
    reasoning_effort: ReasoningEffort.optional(),
    search: z.boolean().optional().describe('Lets the provider search the web for the model.'),
    search_mcp: z
      .string()
      .regex(/^[\w.-]{1,64}\/.{1,200}$/, 'Expected server/tool')
      .optional()
      .describe('The MCP tool that answers this model’s web_search.'),
    prompt_caching: z.boolean().optional().describe('Anthropic’s cache markers. On unless false.'),
    aliases: z.array(z.string().min(1).max(200)).max(20).optional(),
    fallbacks: z.array(ModelRef).max(8).optional(),
    batch_size: z
      .int()
      .min(1)
      .max(2048)
      .optional()
      .describe('Texts in one embedding request. 64 unless set.'),
    dimensions: z.int().min(1).max(16_000).optional().describe('The width to ask an embedding model for.'),
    ...extras,
  })
  .refine(({ kind, fallbacks }) => kind === 'chat' || !fallbacks?.length, {
    path: ['fallbacks'],
    error: 'An embedding model has no fallback, since another model’s vectors would not match',
  });
export type ModelSpec = z.infer<typeof ModelSpec>;

export const ProviderSpec = z.strictObject({
  protocol: z.enum(['openai', 'anthropic']),
  base_url: HttpUrl,
  api_key: HeaderValue.optional(),
  auth_header: z
    .enum(['bearer', 'x-api-key', 'api-key'])
    .optional()
    .describe('How the key is sent. Each protocol has its own way unless this is set.'),
  profile: z
    .enum(['generic', 'openai', 'deepseek', 'gemini', 'mistral'])
    .optional()
    .describe('The dialect of the OpenAI protocol. A vendor’s main host implies its own.'),
  max_attempts: z.int().min(1).max(10).optional().describe('For each model of a call. 3 unless set.'),
  max_concurrency: z.int().min(1).max(10_000).optional().describe('Requests at once, over all replicas.'),
  ...extras,
  models: z.record(z.string().min(1).max(200), ModelSpec).default({}),
});
export type ProviderSpec = z.infer<typeof ProviderSpec>;

export const providers = documentApi({
  kind: 'providers',
  noun: 'provider',
  service: 'model-router',
  schema: ProviderSpec,
  secretFields: ['api_key', 'headers.*', 'models.*.headers.*'],
  readers: allow.admins,
});

/** The operator's word that a provider may be at a private address. No route writes one: `tenon up` does. */
export const providerGrants: DocumentKind<{ base_url: string }> = {
  kind: 'provider-grants',
  noun: 'provider grant',
  schema: z.object({ base_url: z.string() }),
};
