import { randomUUID } from 'node:crypto';
import { type DingTalkSettings, TenonError } from '@tenon/contracts';
import { z } from 'zod';
import type { Address, Content } from '../line.ts';
import type { DingTalkApi } from './dingtalk-api.ts';
import { buttonId } from './dingtalk-events.ts';

export type CardContent = Exclude<Content, { type: 'file' }>;

/** Public templates that DingTalk's Python SDK names. Every app may use them. */
const answerTemplate = { id: '382e4302-551d-4880-bf29-a30acfab2e71.schema', variable: 'msgContent' };
const buttonTemplateId = '1366a1eb-bc54-4859-ac88-517c56a9acb1.schema';

const flowStatus = { writing: '2', finished: '3' };
const colours = { allow: 'blue', allow_session: 'gray', deny: 'red' };

const Delivered = z.object({
  result: z.object({
    deliverResults: z.array(z.object({ success: z.boolean(), errorMsg: z.string().nullish() })),
  }),
});

/** Streaming answers and approval buttons. A card goes by the id that its sender gives it. */
export class Cards {
  private readonly template: { id: string; variable: string };

  constructor(
    private readonly api: DingTalkApi,
    private readonly robotCode: string,
    { card_template }: DingTalkSettings,
  ) {
    this.template = card_template ?? answerTemplate;
  }

  async create(outTrackId: string, { chat, person }: Address, content: CardContent): Promise<void> {
    const { robotCode } = this;
    const space = person
      ? {
          openSpaceId: `dtv1.card//IM_ROBOT.${person}`,
          imRobotOpenSpaceModel: { supportForward: false },
          imRobotOpenDeliverModel: { spaceType: 'IM_ROBOT', robotCode },
        }
      : {
          openSpaceId: `dtv1.card//IM_GROUP.${chat}`,
          imGroupOpenSpaceModel: { supportForward: false },
          imGroupOpenDeliverModel: { robotCode },
        };
    const card = {
      ...space,
      outTrackId,
      cardTemplateId: content.type === 'approval' ? buttonTemplateId : this.template.id,
      cardData: { cardParamMap: this.variables(content) },
      callbackType: 'STREAM',
      userIdType: 1,
    };
    const { result } = await this.api.call('POST', '/v1.0/card/instances/createAndDeliver', card, Delivered);
    const failed = result.deliverResults.find(({ success }) => !success);
    if (failed)
      throw new TenonError('provider_error', `DingTalk did not deliver the card: ${failed.errorMsg}`);
    if (content.type === 'text') await this.stream(outTrackId, content);
  }

  async update(outTrackId: string, content: CardContent): Promise<void> {
    if (content.type === 'text') await this.stream(outTrackId, content);
    if (content.type === 'approval' || !content.draft) await this.replace(outTrackId, content);
  }

  /** Fails if there is no such card. */
  async replace(outTrackId: string, content: CardContent): Promise<void> {
    const card = { outTrackId, cardData: { cardParamMap: this.variables(content) } };
    await this.api.call('PUT', '/v1.0/card/instances', card, z.unknown());
  }

  private async stream(
    outTrackId: string,
    { text, draft }: { text: string; draft?: boolean },
  ): Promise<void> {
    const { variable: key } = this.template;
    // A Markdown variable takes only the whole text.
    const update = { outTrackId, guid: randomUUID(), key, content: text, isFull: true, isFinalize: !draft };
    await this.api.call('PUT', '/v1.0/card/streaming', update, z.unknown());
  }

  private variables(content: CardContent): Record<string, string> {
    if (content.type === 'approval') {
      const msgButtons = content.choices.map(({ decision, label }) => ({
        id: buttonId(decision, content.id),
        text: label,
        color: colours[decision],
        request: true,
      }));
      return { markdown: content.text, sys_full_json_obj: JSON.stringify({ msgButtons }) };
    }
    const { variable } = this.template;
    return {
      [variable]: content.text,
      flowStatus: content.draft ? flowStatus.writing : flowStatus.finished,
      sys_full_json_obj: JSON.stringify({ order: [variable] }),
    };
  }
}
