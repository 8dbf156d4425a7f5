import { z } from 'zod';
import { allow } from './caller.ts';
import { documentApi, type DocumentKind } from './documents.ts';
import { HttpUrl } from './hosts.ts';
import { SecretText } from './secrets.ts';

export const ModelRef = z.string().min(1).max(300).describe('provider:model, or a model id that is unique');

const Price = z.number().min(0).max(1_000_000);

export const ModelSpec = z.strictObject({
  kind: z.enum(['chat', 'embedding']).default('chat'),
  context: z
    .union([
      z.int().min(1),
      z.string().regex(/^\d+(\.\d+)?[kKmM]?$/, 'Expected tokens, such as 8192, 200k or 1M'),
    ])
    .optional(),
  pricing: z
    .strictObject({
      input: Price,
      output: Price.default(0),
      cache_read: Price.optional(),
      cache_write: Price.optional(),
    })
    .optional()
    .describe(
      'US dollars per million tokens. Cached tokens cost the input price unless they have their own.',
    ),
  vision: z.boolean().optional(),
});
export type ModelSpec = z.infer<typeof ModelSpec>;

export const ProviderSpec = z.strictObject({
  protocol: z.enum(['openai', 'anthropic']),
  base_url: HttpUrl,
  api_key: SecretText.optional(),
  profile: z
    .enum(['generic', 'openai', 'deepseek', 'gemini', 'mistral'])
    .optional()
    .describe('The dialect of the OpenAI protocol. A vendor’s main host implies its own.'),
  models: z.record(z.string().min(1).max(200), ModelSpec).default({}),
});
export type ProviderSpec = z.infer<typeof ProviderSpec>;

export const providers = documentApi({
  kind: 'providers',
  noun: 'provider',
  service: 'model-router',
  schema: ProviderSpec,
  secretFields: ['api_key'],
  readers: allow.admins,
});

/** The operator's word that a provider may be at a private address. No route writes one: `tenon up` does. */
export const providerGrants: DocumentKind<{ base_url: string }> = {
  kind: 'provider-grants',
  noun: 'provider grant',
  schema: z.object({ base_url: z.string() }),
};
