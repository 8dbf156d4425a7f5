import { z } from 'zod';
import { allow } from '../caller.ts';
import { documentApi } from '../documents.ts';
import { ById, Id } from '../ids.ts';
import { route } from '../route.ts';
import { Run } from '../runs.ts';
import { SubscriptionSpec, WebhookHeaders, WebhookUrl } from '../scheduling/deliveries.ts';

export const functionResultBytes = 1024 * 1024;

export const FunctionToolSpec = z.strictObject({
  description: z.string().max(10_000).default(''),
  input_schema: z
    .record(z.string(), z.unknown())
    .refine(({ type }) => type === 'object', 'Expected a JSON Schema with "type": "object"')
    .refine((schema) => JSON.stringify(schema).length <= 65_536, {
      error: 'A schema may be 65,536 characters of JSON at most',
      params: { too_large: true },
    })
    .default({ type: 'object', properties: {} }),
  url: WebhookUrl.optional().describe('Without one, the run waits until the client posts the result.'),
  headers: WebhookHeaders.default({}),
  secret: SubscriptionSpec.shape.secret.describe('Signs the calls in place of the tenant’s signing secret.'),
  effect: z
    .enum(['read', 'idempotent', 'effect'])
    .default('effect')
    .describe('A read needs no approval by default. After a crash, an effect is never called again.'),
  timeout_seconds: z
    .int()
    .min(1)
    .max(86_400)
    .optional()
    .describe('By default 30 with a URL, and 600 without.'),
});
export type FunctionToolSpec = z.infer<typeof FunctionToolSpec>;

export const functionTools = documentApi({
  kind: 'tools',
  noun: 'function tool',
  service: 'session',
  schema: FunctionToolSpec,
  secretFields: ['secret', 'headers.*'],
  readers: allow.admins,
});

export const FunctionResult = z.strictObject({
  call_id: Id,
  output: z
    .unknown()
    .refine((output) => output !== undefined, { error: 'Expected text or any JSON value', abort: true })
    .refine((output) => new TextEncoder().encode(JSON.stringify(output)).length <= functionResultBytes, {
      error: 'A result may be 1 MiB at most',
      params: { too_large: true },
    }),
  status: z.enum(['ok', 'error']).default('ok'),
});
export type FunctionResult = z.infer<typeof FunctionResult>;

export const postToolResult = route({
  service: 'session',
  name: 'postToolResult',
  method: 'POST',
  path: '/v1/runs/{id}/tool-results',
  summary: 'Give the result of a function that the run waits for',
  roles: allow.endUsers,
  params: ById,
  body: FunctionResult,
  response: Run,
});
