import { extname } from 'node:path';
import { type DingTalkSettings, limits, TenonError, truncate } from '@tenon/contracts';
import { z } from 'zod';
import type { Address, Attachment, Content, Line, Listener, OpenLine, Post } from '../line.ts';
import type { Network } from '../network.ts';
import { DingTalkApi } from './dingtalk-api.ts';
import { type CardContent, Cards } from './dingtalk-cards.ts';
import { listenToStream } from './dingtalk-stream.ts';

/** An app may call each route 20 times a second, and every call counts against a monthly allowance. */
const draftEveryMs = 500;
const card = 'card';

const Sent = z.object({
  processQueryKey: z.string().default(''),
  invalidStaffIdList: z.array(z.string()).nullish(),
  flowControlledStaffIdList: z.array(z.string()).nullish(),
});

export const open: OpenLine<DingTalkSettings> = (settings, network) => new DingTalkLine(settings, network);

class DingTalkLine implements Line {
  /** A message's parameters hold 15,000 bytes, and a Chinese character takes three. */
  readonly textLimit = 3000;
  readonly draftEveryMs?: number;
  private readonly robotCode: string;
  private readonly api: DingTalkApi;
  private readonly cards: Cards;

  constructor(
    private readonly settings: DingTalkSettings,
    private readonly network: Network,
  ) {
    this.robotCode = settings.robot_code ?? settings.client_id;
    this.api = new DingTalkApi(settings, network);
    this.cards = new Cards(this.api, this.robotCode, settings);
    if (settings.replies === 'card') this.draftEveryMs = draftEveryMs;
  }

  listen(listener: Listener): Promise<void> {
    return listenToStream(this.settings, this.api, this.network, listener);
  }

  addressOf(person: string): Promise<Address> {
    return Promise.resolve({ chat: person, person });
  }

  async download({ ref: downloadCode }: Attachment): Promise<Buffer> {
    const { downloadUrl } = await this.api.call(
      'POST',
      '/v1.0/robot/messageFiles/download',
      { downloadCode, robotCode: this.robotCode },
      z.object({ downloadUrl: z.url({ protocol: /^https?$/ }) }),
    );
    return this.network.bytes(downloadUrl, {}, limits.uploadBytes);
  }

  async post({ key, to, content }: Post): Promise<string> {
    if (content.type === 'file') return this.sendFile(to, content);
    const safe = defused(content);
    if (this.isCard(content)) return this.cards.create(key, to, safe).then(() => card);
    const title = truncate(safe.text.replaceAll(/[#*>`\s]+/g, ' ').trim(), 30) || 'Message';
    return this.send(to, 'sampleMarkdown', { title, text: safe.text });
  }

  /** Only a card can be changed. */
  async edit({ key, content }: Post, ref: string): Promise<void> {
    if (ref === card && content.type !== 'file') await this.cards.update(key, defused(content));
  }

  /** DingTalk has no way to look for a plain message. */
  async find({ key, content }: Post): Promise<string | undefined> {
    if (content.type === 'file' || !this.isCard(content)) return undefined;
    await this.cards.replace(key, defused(content));
    return card;
  }

  private isCard({ type }: CardContent): boolean {
    return type === 'approval' ? this.settings.approvals === 'button' : this.settings.replies === 'card';
  }

  private async sendFile(to: Address, { file, bytes }: Extract<Content, { type: 'file' }>): Promise<string> {
    const isImage = /^image\/(png|jpeg|gif|bmp)$/.test(file.media_type);
    const mediaId = await this.api.upload(isImage ? 'image' : 'file', file.name, bytes);
    if (isImage) return this.send(to, 'sampleImageMsg', { photoURL: mediaId });
    return this.send(to, 'sampleFile', {
      mediaId,
      fileName: file.name,
      fileType: extname(file.name).slice(1),
    });
  }

  /** Not a message's session webhook, which expires before an approval may, and takes no files. */
  private async send({ chat, person }: Address, msgKey: string, parameters: object): Promise<string> {
    const message = { robotCode: this.robotCode, msgKey, msgParam: JSON.stringify(parameters) };
    const sent = await (person
      ? this.api.call('POST', '/v1.0/robot/oToMessages/batchSend', { ...message, userIds: [person] }, Sent)
      : this.api.call(
          'POST',
          '/v1.0/robot/groupMessages/send',
          { ...message, openConversationId: chat },
          Sent,
        ));
    if (sent.invalidStaffIdList?.length)
      throw new TenonError('provider_error', `DingTalk does not know the user "${person}".`);
    if (sent.flowControlledStaffIdList?.length)
      throw new TenonError('rate_limited', 'DingTalk is holding back messages to this user.', {
        retry_after: 10,
      });
    return sent.processQueryKey;
  }
}

/** No request names anyone to notify. A word joiner also keeps the text from looking as if it did. */
function defused(content: CardContent): CardContent {
  return { ...content, text: content.text.replaceAll(/(@(?=all\b|所有人)|<a\s+at(?=id))/gi, '$1\u2060') };
}
