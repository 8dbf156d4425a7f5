import { z } from 'zod';
import { allow } from '../caller.ts';
import { Id, Name } from '../ids.ts';
import { isObject } from '../input.ts';
import { route } from '../route.ts';
import { UserId } from '../users.ts';
import { ThreadName } from './agent-protocols.ts';

/** The other spellings that Pomeloclaw's clients use for each field. */
const aliases = {
  token: ['authToken'],
  client_id: ['clientId'],
  user_id: ['userId', 'sender_id', 'senderId'],
  nick_name: ['nickName', 'userName', 'senderName'],
  session_id: ['sessionId', 'conversationId'],
  session_title: ['sessionTitle', 'conversationTitle'],
  message_id: ['messageId'],
  request_id: ['requestId'],
  idempotency_key: ['idempotencyKey'],
  upload_id: ['uploadId'],
  mime_type: ['mimeType'],
  content_base64: ['contentBase64'],
};

/** A form sends a field that nobody filled in as empty text, which counts as absent. */
function inSnakeCase(value: unknown): unknown {
  if (!isObject(value)) return value;
  const fields: Record<string, unknown> = { ...value };
  for (const [name, others] of Object.entries(aliases))
    fields[name] = [name, ...others].map((key) => fields[key]).find((given) => given != null && given !== '');
  return fields;
}

const conversation = {
  user_id: UserId.optional().describe('Counts only under a service key.'),
  nick_name: z.string().max(500).optional(),
  session_id: ThreadName.optional(),
  session_title: z.string().max(500).optional(),
};
const request = { message_id: Id.optional(), request_id: Id.optional() };

export const mostUploads = 5;

export const PomeloclawFrame = z.preprocess(
  inSnakeCase,
  z.discriminatedUnion('type', [
    z.object({
      type: z.literal('hello'),
      token: z.string().max(16_384).optional(),
      client_id: Id.optional(),
      ...conversation,
    }),
    z.object({
      type: z.literal('message'),
      ...conversation,
      ...request,
      idempotency_key: Id.optional(),
      text: z.string().nullish(),
      skills: z.array(Name).max(20).nullish(),
      attachments: z
        .array(z.preprocess(inSnakeCase, z.object({ upload_id: Id })))
        .max(mostUploads)
        .nullish(),
    }),
    z.object({ type: z.literal('cancel'), ...conversation, ...request }),
    z.object({ type: z.literal('ping') }),
  ]),
);
export type PomeloclawFrame = z.infer<typeof PomeloclawFrame>;

export const AgentChoice = z.object({ agent: Name.default('default') });

const socket = { service: 'gateway', method: 'GET', roles: 'anyone', query: AgentChoice } as const;

export const openWebSocket = route({
  ...socket,
  name: 'openWebSocket',
  path: '/ws/web',
  summary: 'Pomeloclaw’s Web protocol; the key comes in a header or as the token of the first frame',
});

export const openIosSocket = route({
  ...socket,
  name: 'openIosSocket',
  path: '/ws/ios',
  summary: 'Pomeloclaw’s iOS protocol; the key comes in a header or as the token of the first frame',
});

const web = {
  service: 'gateway',
  method: 'POST',
  roles: allow.users,
  response: z.looseObject({ ok: z.literal(true) }),
  error: z
    .object({ ok: z.literal(false), error: z.looseObject({ code: z.string(), message: z.string() }) })
    .meta({ id: 'PomeloclawError' }),
} as const;

export const openWebSession = route({
  ...web,
  name: 'openWebSession',
  path: '/api/web/sessions',
  summary: 'Start or resume a session of Pomeloclaw’s Web protocol',
  query: AgentChoice,
  body: z.preprocess(inSnakeCase, z.object(conversation)),
});

const WebUpload = z.object({
  name: z.string().max(1000).optional(),
  mime_type: z.string().max(300).optional(),
  content_base64: z.base64(),
});

export const WebUploads = z.preprocess(
  inSnakeCase,
  z.object({
    user_id: conversation.user_id,
    files: z.array(z.preprocess(inSnakeCase, WebUpload)).min(1).max(mostUploads),
  }),
);

export const uploadWebFiles = route({
  ...web,
  name: 'uploadWebFiles',
  path: '/api/web/uploads',
  summary: 'Upload files for a message of Pomeloclaw’s Web protocol',
  body: WebUploads,
  accepts: ['multipart/form-data'],
});

export const downloadWebAttachment = route({
  service: 'gateway',
  name: 'downloadWebAttachment',
  method: 'GET',
  path: '/web/attachments/{code}/{name}',
  summary: 'Download a file by the link in a reply of Pomeloclaw’s protocols',
  roles: 'anyone',
  params: z.object({ code: Id, name: z.string() }),
  produces: ['application/octet-stream'],
});
