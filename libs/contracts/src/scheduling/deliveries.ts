import { z } from 'zod';
import { allow } from '../caller.ts';
import { ChatTarget } from '../channels/targets.ts';
import { documentApi } from '../documents.ts';
import { ById, Id, Name, Timestamp } from '../ids.ts';
import { PageQuery, pageSchema, route } from '../route.ts';
import { SecretText } from '../secrets.ts';

export const WebhookUrl = z
  .url({ protocol: /^https?$/, error: 'Expected an http or https URL', abort: true })
  .max(4096)
  .refine((url) => !URL.parse(url)?.username && !URL.parse(url)?.password, {
    error: 'Put credentials in a header, not in the URL',
  });

const reservedHeaders =
  /^(webhook-.*|content-(length|type)|host|connection|keep-alive|transfer-encoding|upgrade|expect)$/i;

export const WebhookHeaderValue = z
  .string()
  .max(16_384)
  .regex(/^[\t\x20-\x7e]*$/, 'Use printable ASCII');

export const WebhookHeaders = z.record(z.string(), WebhookHeaderValue).superRefine((headers, context) => {
  const names = Object.keys(headers);
  if (names.length > 20) context.addIssue('Use 20 headers at most');
  for (const name of names) {
    if (/^[\w-]{1,100}$/.test(name) && !reservedHeaders.test(name)) continue;
    context.addIssue({ code: 'custom', path: [name], message: 'This cannot be set as a header' });
  }
});

const WebhookTarget = z.strictObject({
  type: z.literal('webhook').default('webhook'),
  url: WebhookUrl,
  headers: WebhookHeaders.optional().describe('Their values never read back in the clear.'),
});

/** Where a result goes: to a URL, or to a chat or a socket, which the gateway delivers to. */
export const DeliverTarget = z.union([WebhookTarget, ChatTarget]);
export type DeliverTarget = z.infer<typeof DeliverTarget>;

/** The destinations of the outbox that the scheduler delivers to. */
export type WebhookDestination =
  | (z.infer<typeof WebhookTarget> & { timeout_ms?: number; retries?: number; retry_ms?: number })
  | { type: 'subscription'; name: string };

const eventFamilies = /^(\*|(run|approval|schedule|hook|workflow|budget)\.(\*|[a-z_]+))$/;

export const SubscriptionSpec = z.strictObject({
  url: WebhookUrl,
  events: z
    .array(z.string().regex(eventFamilies, 'Expected an event such as run.completed, or approval.*, or *'))
    .min(1)
    .max(50),
  headers: WebhookHeaders.default({}),
  secret: SecretText.regex(
    /^(whsec_([A-Za-z0-9+/]{4}){8,}([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?|\$\{secret:[\w.-]+\})$/,
    'Expected whsec_ and at least 24 bytes in base64, or ${secret:NAME}',
  )
    .optional()
    .describe('Signs the deliveries in place of the tenant’s signing secret.'),
  enabled: z.boolean().default(true),
});
export type SubscriptionSpec = z.infer<typeof SubscriptionSpec>;

export const subscriptions = documentApi({
  kind: 'subscriptions',
  noun: 'subscription',
  service: 'scheduler',
  schema: SubscriptionSpec,
  secretFields: ['secret', 'headers.*'],
  readers: allow.admins,
});

export const DeliveryAttempt = z.object({
  at: Timestamp,
  duration_ms: z.int(),
  status_code: z.int().nullable(),
  error: z.string().nullable(),
});
export type DeliveryAttempt = z.infer<typeof DeliveryAttempt>;

export const Delivery = z
  .object({
    id: z.string().describe('Sent as webhook-id, the same on every attempt.'),
    event: z.string(),
    cause: z.string().nullable().describe('The run, occurrence, task or workflow run that it tells of.'),
    destination: z.object({
      type: z.string(),
      url: z.string().optional(),
      name: z.string().optional(),
      to: z.string().optional(),
    }),
    body: z.unknown(),
    status: z.enum(['pending', 'delivered', 'failed']),
    attempts: z.array(DeliveryAttempt),
    next_attempt_at: Timestamp.nullable(),
    created_at: Timestamp,
  })
  .meta({ id: 'Delivery' });
export type Delivery = z.infer<typeof Delivery>;

const deliveries = { service: 'scheduler', roles: allow.users } as const;

export const DeliveryQuery = PageQuery.extend({
  status: Delivery.shape.status.optional(),
  cause: Id.optional(),
  subscription: Name.optional(),
});
export type DeliveryQuery = z.infer<typeof DeliveryQuery>;

export const listDeliveries = route({
  ...deliveries,
  name: 'listDeliveries',
  method: 'GET',
  path: '/v1/deliveries',
  summary: 'List what was sent or is to be sent, newest first',
  query: DeliveryQuery,
  response: pageSchema(Delivery),
});

export const getDelivery = route({
  ...deliveries,
  name: 'getDelivery',
  method: 'GET',
  path: '/v1/deliveries/{id}',
  summary: 'Read a delivery with its attempts',
  params: ById,
  response: Delivery,
});

export const redeliver = route({
  ...deliveries,
  name: 'redeliver',
  method: 'POST',
  path: '/v1/deliveries/{id}/redeliver',
  summary: 'Send a delivery again, now',
  params: ById,
  response: Delivery,
  status: 202,
});

export const getSigningSecret = route({
  ...deliveries,
  name: 'getSigningSecret',
  method: 'GET',
  path: '/v1/signing-secret',
  summary: 'Read the Standard Webhooks secret that signs the caller’s deliveries, or a group’s',
  query: z.object({ group: Name.optional() }),
  response: z.object({ secret: z.string() }),
});
