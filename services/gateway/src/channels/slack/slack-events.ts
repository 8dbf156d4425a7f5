import { createHmac } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { ApprovalDecision, Id, readJson, TenonError } from '@tenon/contracts';
import { isSameSecret } from '@tenon/runtime';
import { z } from 'zod';
import type { ChatMessage, Inbound } from '../line.ts';

const replaySeconds = 300;

const SlackId = z.string().regex(/^\w{1,64}$/);
const Ts = z.string().regex(/^\d{1,20}\.\d{1,10}$/);

const MessageEvent = z.object({
  type: z.literal('event_callback'),
  authorizations: z.array(z.object({ user_id: SlackId })).default([]),
  event: z.object({
    type: z.enum(['message', 'app_mention']),
    // Edits, joins and the like have other subtypes.
    subtype: z.enum(['file_share', 'thread_broadcast']).optional(),
    // Answering a bot, itself included, could go on for ever.
    bot_id: z.null().optional(),
    user: SlackId,
    channel: SlackId,
    channel_type: z.string().optional(),
    ts: Ts,
    thread_ts: Ts.optional(),
    text: z.string().default(''),
    files: z
      .array(
        z.object({
          name: z.string().nullish(),
          mimetype: z.string().optional(),
          url_private_download: z.string().optional(),
        }),
      )
      .default([]),
  }),
});

const ButtonPress = z.object({
  type: z.literal('block_actions'),
  user: z.object({ id: SlackId }),
  actions: z.tuple([z.object({ action_id: ApprovalDecision.shape.decision, value: Id, action_ts: Ts })]),
});

export const Challenge = z.object({ type: z.literal('url_verification'), challenge: z.string() });

/** The payload of a request whose signature holds. Events come as JSON, and presses as JSON in a form. */
export function verifiedPayload(secret: string, headers: IncomingHttpHeaders, body: Buffer): unknown {
  const timestamp = String(headers['x-slack-request-timestamp']);
  const digest = createHmac('sha256', secret.trim()).update(`v0:${timestamp}:`).update(body).digest('hex');
  if (!isSameSecret(String(headers['x-slack-signature']), `v0=${digest}`))
    throw new TenonError('unauthenticated', 'X-Slack-Signature is not the signature of this request.');
  if (!(Math.abs(Date.now() / 1000 - Number(timestamp)) <= replaySeconds))
    throw new TenonError('unauthenticated', 'X-Slack-Request-Timestamp is more than five minutes off.');
  if (!headers['content-type']?.includes('x-www-form-urlencoded')) return readJson(body, 'The body');
  return readJson(Buffer.from(new URLSearchParams(body.toString()).get('payload') ?? '{}'), 'payload');
}

/** Undefined for all that is neither a person's message nor a press of an approval's button. */
export function toInbound(payload: unknown): Inbound | undefined {
  const press = ButtonPress.safeParse(payload).data;
  if (press) {
    const [{ action_id: decision, value: approval_id, action_ts }] = press.actions;
    return { type: 'press', id: `${approval_id} ${action_ts}`, sender: press.user.id, approval_id, decision };
  }
  const message = MessageEvent.safeParse(payload).data;
  return message && toMessage(message);
}

function toMessage({ event, authorizations }: z.infer<typeof MessageEvent>): ChatMessage | undefined {
  const { channel: chat, user, ts, thread_ts } = event;
  const direct = event.channel_type === 'im' || chat.startsWith('D');
  const unaddressed = event.text.replaceAll(`<@${authorizations[0]?.user_id}>`, '');
  const overheard = !direct && event.type !== 'app_mention' && unaddressed === event.text;
  const text = unaddressed.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&').trim();
  if (overheard && (!thread_ts || (text === '' && event.files.length === 0))) return undefined;
  return {
    type: 'message',
    // Not event_id: a mention comes as two events, a message and an app_mention.
    id: `${chat} ${ts}`,
    sender: user,
    address: direct ? { chat, thread: thread_ts, person: user } : { chat, thread: thread_ts ?? ts },
    overheard,
    text,
    attachments: event.files.map(({ name, mimetype, url_private_download = '' }) => ({
      name: name ?? 'file',
      media_type: mimetype,
      ref: url_private_download,
    })),
  };
}
