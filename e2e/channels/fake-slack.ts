import { createHmac, randomUUID } from 'node:crypto';
import type { Json } from '@tenon/testing';
import { type Call, type Outcome, Platform } from './platform.ts';

export const slackTokens = {
  bot_token: 'xoxb-test-bot',
  app_token: 'xapp-test-app',
  signing_secret: 'slack-signing-secret',
};

export interface SlackMessage {
  channel: string;
  ts: string;
  thread_ts?: string;
  text: string;
  blocks: Json[];
  metadata?: Json;
}

let clock = 0;
const newTs = (): string => `${Math.floor(Date.now() / 1000)}.${String(++clock).padStart(6, '0')}`;
const refuse = (error: string): Json => ({ ok: false, error });

/** A workspace with one app: the Web API methods that a bot uses, Socket Mode and signed events. */
export class FakeSlack {
  readonly platform: Platform = new Platform(
    (call) => this.serve(call),
    (socket) => socket.send(JSON.stringify({ type: 'hello', num_connections: 1 })),
  );
  readonly messages: SlackMessage[] = [];
  readonly shared: { channel: string; thread_ts?: string; name: string; bytes?: Buffer }[] = [];
  socketHost?: string;
  private readonly files = new Map<string, { name: string; bytes?: Buffer }>();

  /** What people read in a channel. */
  texts(channel: string): string[] {
    return this.messages
      .filter((message) => message.channel === channel)
      .map(({ blocks }) => blocks.map(({ text }) => text?.text ?? text ?? '').join(''));
  }

  buttons(): Json[] {
    return this.messages.flatMap(({ blocks }) => blocks.flatMap(({ elements }) => elements ?? []));
  }

  /** An event callback. In a direct chat unless `channel` starts with C. */
  event(fields: Json): Json {
    const { channel = 'D1', type = 'message' } = fields;
    const channel_type = type === 'message' ? (channel.startsWith('D') ? 'im' : 'channel') : undefined;
    return {
      type: 'event_callback',
      team_id: 'T1',
      event_id: `Ev${randomUUID()}`,
      authorizations: [{ team_id: 'T1', user_id: 'UBOT', is_bot: true }],
      event: { type, channel, channel_type, user: 'UANN', ts: newTs(), ...fields },
    };
  }

  press(user: string, actionId: string): Json {
    const { action_id, value } = this.buttons().find((button) => button.action_id === actionId);
    return {
      type: 'block_actions',
      user: { id: user },
      actions: [{ type: 'button', action_id, value, action_ts: newTs() }],
    };
  }

  file(name: string, mimetype: string, bytes: Buffer): Json {
    const id = `F${this.files.size}`;
    this.files.set(id, { name, bytes });
    return { id, name, mimetype, url_private_download: `${this.platform.url}/files-pri/${id}` };
  }

  overSocket(payload: Json): Promise<void> {
    const envelope_id = randomUUID();
    const type = payload.type === 'block_actions' ? 'interactive' : 'events_api';
    return this.platform.push({ envelope_id, type, payload }, (frame) => frame.envelope_id === envelope_id);
  }

  overHttp(
    url: string,
    payload: Json,
    { secret = slackTokens.signing_secret, age = 0 } = {},
  ): Promise<Response> {
    const isForm = payload.type === 'block_actions';
    const body = isForm ? `payload=${encodeURIComponent(JSON.stringify(payload))}` : JSON.stringify(payload);
    const timestamp = String(Math.floor(Date.now() / 1000) - age);
    const headers = {
      'content-type': isForm ? 'application/x-www-form-urlencoded' : 'application/json',
      'x-slack-request-timestamp': timestamp,
      'x-slack-signature': `v0=${createHmac('sha256', secret).update(`v0:${timestamp}:${body}`).digest('hex')}`,
    };
    return fetch(url, { method: 'POST', headers, body });
  }

  private serve({ url, headers, body }: Call): Outcome {
    const [, area, name = ''] = url.pathname.split('/');
    const file = this.files.get(name);
    if (area === 'upload' && file) return { body: Buffer.from(`OK - ${(file.bytes = body).length}`) };
    const token = name === 'apps.connections.open' ? slackTokens.app_token : slackTokens.bot_token;
    const isAuthorised = headers.authorization === `Bearer ${token}`;
    if (area === 'files-pri') return isAuthorised ? { body: file?.bytes } : { status: 403, body: {} };
    const args = Object.fromEntries(new URLSearchParams(body.toString()));
    return { body: isAuthorised ? { ok: true, ...this.method(name, args) } : refuse('invalid_auth') };
  }

  private method(name: string, args: Json): Json {
    const { channel, ts, thread_ts, text } = args;
    const blocks = JSON.parse(args.blocks ?? '[]');
    const objection = objectionTo(text, blocks);
    if (objection) return refuse(objection);
    switch (name) {
      case 'apps.connections.open':
        return {
          url: `ws://${this.socketHost ?? this.platform.host}/link/?ticket=${this.platform.newTicket()}`,
        };
      case 'conversations.open':
        return { channel: { id: `D${args.users}` } };
      case 'chat.postMessage': {
        if (!/^[CD]/.test(channel)) return refuse('channel_not_found');
        const message = {
          channel,
          thread_ts,
          text,
          blocks,
          ts: newTs(),
          metadata: JSON.parse(args.metadata ?? 'null'),
        };
        this.messages.push(message);
        return { channel, ts: message.ts };
      }
      case 'chat.update': {
        const message = this.messages.find((one) => one.channel === channel && one.ts === ts);
        return message ? { ts: Object.assign(message, { text, blocks }).ts } : refuse('message_not_found');
      }
      case 'conversations.history':
      case 'conversations.replies': {
        const messages = this.messages
          .filter(
            (one) =>
              one.channel === channel && one.thread_ts === ts && Number(one.ts) > Number(args.oldest ?? 0),
          )
          .map((one) => ({
            ...one,
            metadata: args.include_all_metadata === 'true' ? one.metadata : undefined,
          }));
        return { messages, has_more: false };
      }
      case 'files.getUploadURLExternal': {
        const file_id = `F${this.files.size}`;
        this.files.set(file_id, { name: args.filename });
        return { file_id, upload_url: `${this.platform.url}/upload/${file_id}` };
      }
      case 'files.completeUploadExternal': {
        const file = this.files.get(JSON.parse(args.files)[0].id);
        if (!file?.bytes) return refuse('file_not_found');
        this.shared.push({ channel: args.channel_id, thread_ts, ...file });
        return {};
      }
      default:
        return refuse('unknown_method');
    }
  }
}

/** Slack turns each heading of a Markdown block into a block of its own, and then counts. */
function objectionTo(text: string | undefined, blocks: Json[]): string | undefined {
  const markdown = blocks.map((block) => (block.type === 'markdown' ? block.text : '')).join('');
  if ((text?.length ?? 0) > 4000) return 'msg_too_long';
  if (markdown.length > 12_000) return 'msg_blocks_too_long';
  if (blocks.some((block) => block.type === 'section' && block.text.text.length > 3000))
    return 'invalid_blocks';
  return blocks.length + (markdown.match(/^#+ /gm)?.length ?? 0) > 50 ? 'invalid_blocks' : undefined;
}
