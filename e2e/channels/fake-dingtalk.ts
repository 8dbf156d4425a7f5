import { randomUUID } from 'node:crypto';
import type { Json } from '@tenon/testing';
import { type Call, type Outcome, Platform } from './platform.ts';

export const dingtalkApp = { client_id: 'dingtestapp', client_secret: 'dingtalk-client-secret' };

export const tooFast: Outcome = {
  status: 403,
  body: { code: 'Forbidden.AccessDenied.QpsLimitForAppkeyAndApi', message: 'Too many requests.' },
};

const refuse = (code: string, status = 400): Outcome => ({ status, body: { code, message: code } });

/** An organisation with one robot: Stream mode, and the robot, card and media routes of the server API. */
export class FakeDingTalk {
  readonly platform: Platform = new Platform((call) => this.serve(call));
  /** Each with its parameters spread. */
  readonly messages: Json[] = [];
  readonly cards: Map<string, { space: string; variables: Json; streamed: Json[]; request: Json }> =
    new Map();
  readonly media: Map<string, Buffer> = new Map();
  token: string = randomUUID();
  socketHost?: string;
  downloadHost?: string;
  private topics: string[] = [];

  texts(to: string): string[] {
    return this.messages.filter((message) => message.to === to && message.text).map(({ text }) => text);
  }

  /** A robot message from Ann, in a direct chat unless `group` names a conversation. */
  message({ group, from = 'ann', text, ...fields }: Json): Json {
    return {
      msgId: `msg${randomUUID()}`,
      msgtype: 'text',
      conversationId: group ?? `cid${from}+/==`,
      conversationType: group ? '2' : '1',
      senderId: `$:LWCP_v1:$${from}`,
      senderStaffId: from,
      robotCode: dingtalkApp.client_id,
      text: text === undefined ? undefined : { content: ` ${text}` },
      ...fields,
    };
  }

  /** Returns the download code. */
  keep(bytes: Buffer): string {
    const code = `code${this.media.size}`;
    this.media.set(code, bytes);
    return code;
  }

  /** Each push has a frame id of its own, also when it repeats a message. */
  async push(data: Json, topic = '/v1.0/im/bot/messages/get'): Promise<void> {
    const headers = { topic, messageId: randomUUID(), contentType: 'application/json' };
    await this.platform.push(
      { specVersion: '1.0', type: 'CALLBACK', headers, data: JSON.stringify(data) },
      (frame) => frame.code === 200 && frame.headers.messageId === headers.messageId,
    );
    if (!this.topics.includes(topic)) throw new Error(`The client has not subscribed to ${topic}.`);
  }

  say(fields: Json): Promise<void> {
    return this.push(this.message(fields));
  }

  buttons(): Json[] {
    return [...this.cards].flatMap(([outTrackId, { variables }]) =>
      (JSON.parse(variables.sys_full_json_obj).msgButtons ?? []).map((button: Json) => ({
        ...button,
        outTrackId,
      })),
    );
  }

  press(userId: string, label: string): Promise<void> {
    const { id, outTrackId } = this.buttons().find(({ text }) => text === label);
    const content = JSON.stringify({ cardPrivateData: { actionIds: [id], params: {} } });
    return this.push(
      { type: 'actionCallback', userId, outTrackId, content },
      '/v1.0/card/instances/callback',
    );
  }

  private async serve({ method, url, headers, body }: Call): Promise<Outcome> {
    const route = `${method} ${url.pathname}`;
    if (route.startsWith('GET /download/')) return { body: this.media.get(url.pathname.slice(10)) };
    if (route === 'POST /media/upload') {
      if (url.searchParams.get('access_token') !== this.token)
        return { body: { errcode: 40014, errmsg: 'token' } };
      const form = await new Response(new Uint8Array(body), {
        headers: { 'content-type': headers['content-type'] ?? '' },
      }).formData();
      return {
        body: {
          errcode: 0,
          media_id: this.keep(Buffer.from(await (form.get('media') as Blob).arrayBuffer())),
        },
      };
    }
    const args = JSON.parse(body.toString());
    const isApp = (id: string, secret: string): boolean =>
      id === dingtalkApp.client_id && secret === dingtalkApp.client_secret;
    if (route === 'POST /v1.0/oauth2/accessToken') {
      if (!isApp(args.appKey, args.appSecret)) return refuse('invalidClientIdOrSecret');
      return { body: { accessToken: this.token, expireIn: 7200 } };
    }
    if (route === 'POST /v1.0/gateway/connections/open') {
      if (!isApp(args.clientId, args.clientSecret)) return refuse('authFailed', 401);
      this.topics = args.subscriptions.map(({ topic }: Json) => topic);
      return {
        body: {
          endpoint: `ws://${this.socketHost ?? this.platform.host}/connect`,
          ticket: this.platform.newTicket(),
        },
      };
    }
    if (headers['x-acs-dingtalk-access-token'] !== this.token) return refuse('InvalidAuthentication');
    return route.includes('/card/') ? this.card(route, args) : this.robot(route, args);
  }

  private robot(route: string, { robotCode, msgKey, msgParam, ...args }: Json): Outcome {
    if (robotCode !== dingtalkApp.client_id) return refuse('invalidParameter.robotCode.notExsit');
    if (route === 'POST /v1.0/robot/messageFiles/download')
      return {
        body: {
          downloadUrl: `http://${this.downloadHost ?? this.platform.host}/download/${args.downloadCode}`,
        },
      };
    const to = {
      'POST /v1.0/robot/oToMessages/batchSend': args.userIds?.[0],
      'POST /v1.0/robot/groupMessages/send': args.openConversationId,
    }[route];
    if (!to) return refuse('InvalidAction.NotFound', 404);
    if (Buffer.byteLength(msgParam) > 15_000) return refuse('invalidParameter.msgParam.tooLong');
    const parameters = JSON.parse(msgParam);
    if (msgKey === 'sampleMarkdown' && !(parameters.title && parameters.text))
      return refuse('invalidParameter.msgParam.invalid');
    this.messages.push({ to, msgKey, ...parameters });
    return { body: { processQueryKey: randomUUID() } };
  }

  private card(route: string, request: Json): Outcome {
    const { outTrackId, openSpaceId: space } = request;
    const variables = request.cardData?.cardParamMap;
    if (Object.values(variables ?? {}).some((value) => typeof value !== 'string'))
      return refuse('param.invalid');
    if (route === 'POST /v1.0/card/instances/createAndDeliver') {
      // Kept apart, so that a test sees a card that was sent twice.
      this.cards.set(this.cards.has(outTrackId) ? randomUUID() : outTrackId, {
        space,
        variables,
        streamed: [],
        request,
      });
      return { body: { success: true, result: { outTrackId, deliverResults: [{ success: true }] } } };
    }
    const card = this.cards.get(outTrackId);
    if (!card) return refuse('param.cardNotExist');
    if (route === 'PUT /v1.0/card/instances') card.variables = variables;
    else if (route === 'PUT /v1.0/card/streaming' && request.guid && request.isFull)
      card.streamed.push(request);
    else return refuse('param.invalid');
    return { body: { success: true, result: true } };
  }
}
