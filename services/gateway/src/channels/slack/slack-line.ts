import { WebClient } from '@slack/web-api';
import { hasCode, limits, type SlackSettings, TenonError } from '@tenon/contracts';
import type { Address, Attachment, Content, Line, OpenLine, Post } from '../line.ts';
import type { Network } from '../network.ts';
import { clientOptions, silence, translateError } from './slack-api.ts';
import { toMessage } from './slack-blocks.ts';
import { Challenge, toInbound, verifiedPayload } from './slack-events.ts';
import { listenOnSocket } from './slack-socket.ts';

/** chat.update may be called 50 times a minute in a workspace. The rest is left for final edits. */
const draftEveryMs = 1500;
const clockSkewSeconds = 60;

export const open: OpenLine<SlackSettings> = (settings, network) => new SlackLine(settings, network);

class SlackLine implements Line {
  /** A Markdown block holds 12,000 characters, and defusing mentions adds some. */
  readonly textLimit = 8000;
  readonly draftEveryMs?: number;
  readonly listen: Line['listen'];
  readonly accept: Line['accept'];
  private readonly web: WebClient;

  constructor(
    private readonly settings: SlackSettings,
    private readonly network: Network,
  ) {
    const { bot_token, app_token, signing_secret, stream } = settings;
    this.web = new WebClient(bot_token.trim(), { ...clientOptions(settings, network), logger: silence });
    if (stream) this.draftEveryMs = draftEveryMs;
    if (app_token) this.listen = (listener) => listenOnSocket(app_token.trim(), settings, network, listener);
    if (signing_secret) {
      this.accept = async ({ headers, body }, receive) => {
        const payload = verifiedPayload(signing_secret, headers, body);
        const event = toInbound(payload);
        if (event) await receive(event);
        return Challenge.safeParse(payload).data;
      };
    }
  }

  async addressOf(person: string): Promise<Address> {
    const { channel } = await this.web.conversations.open({ users: person }).catch(translateError);
    return { chat: channel?.id ?? person, person };
  }

  async download({ ref }: Attachment): Promise<Buffer> {
    const [url, api] = [URL.parse(ref), new URL(this.settings.api_url)];
    // The request carries the bot's token, and a shared file can point anywhere.
    if (url?.protocol !== api.protocol || !`.${url.host}`.endsWith(`.${api.host}`))
      throw new TenonError('provider_error', 'It is not stored in Slack.');
    return this.network.bytes(
      url,
      { headers: { authorization: `Bearer ${this.web.token}` } },
      limits.uploadBytes,
    );
  }

  async post({ key, to, content }: Post): Promise<string> {
    if (content.type === 'file') return this.upload(to, content).catch(translateError);
    const { ts = '' } = await this.send(content, (message) =>
      this.web.chat.postMessage({
        ...message,
        channel: to.chat,
        thread_ts: to.thread,
        metadata: { event_type: 'tenon_post', event_payload: { key } },
        // Unfurling would have Slack fetch whatever link a model was talked into writing.
        unfurl_links: false,
        unfurl_media: false,
      }),
    );
    return ts;
  }

  async edit({ to, content }: Post, ts: string): Promise<void> {
    if (content.type !== 'file')
      await this.send(content, (message) => this.web.chat.update({ ...message, channel: to.chat, ts }));
  }

  async find({ key, to: { chat, thread }, content }: Post, since: Date): Promise<string | undefined> {
    if (content.type === 'file') return undefined;
    const oldest = String(Math.floor(since.getTime() / 1000) - clockSkewSeconds);
    const query = { channel: chat, oldest, include_all_metadata: true, limit: 200 };
    const { messages = [] } = await (
      thread
        ? this.web.conversations.replies({ ...query, ts: thread })
        : this.web.conversations.history(query)
    ).catch(translateError);
    return messages.find(
      ({ metadata }) => (metadata?.event_payload as { key?: string } | undefined)?.key === key,
    )?.ts;
  }

  private async send<Result>(
    content: Exclude<Content, { type: 'file' }>,
    call: (message: ReturnType<typeof toMessage>) => Promise<Result>,
  ): Promise<Result> {
    try {
      return await call(toMessage(content, false)).catch(translateError);
    } catch (error) {
      if (!hasCode(error, 'provider_error') || !String(error.details?.reason).includes('blocks')) throw error;
      return call(toMessage(content, true)).catch(translateError);
    }
  }

  /** Not the SDK's uploadV2, whose form is of a class that the guarded fetch does not know. */
  private async upload(to: Address, { file, bytes }: Extract<Content, { type: 'file' }>): Promise<string> {
    const { files } = this.web;
    const { upload_url = '', file_id: id = '' } = await files.getUploadURLExternal({
      filename: file.name,
      length: bytes.length,
    });
    await this.network.bytes(upload_url, { method: 'POST', body: bytes });
    const where = to.thread ? { channel_id: to.chat, thread_ts: to.thread } : { channel_id: to.chat };
    await files.completeUploadExternal({ files: [{ id, title: file.name }], ...where });
    return id;
  }
}
