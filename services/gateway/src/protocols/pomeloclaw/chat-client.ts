import {
  AgentChoice,
  type Failure,
  newId,
  PomeloclawFrame,
  readJson,
  TenonError,
  validate,
} from '@tenon/contracts';
import { inSpan, toFailure } from '@tenon/runtime';
import type { FastifyRequest } from 'fastify';
import type { WebSocket } from 'ws';
import { type Credential, credentialOf } from '../../access/authenticator.ts';
import { type FrameHandler, FrameSocket } from '../../http/frame-socket.ts';
import type { Thread } from '../threads.store.ts';
import type { Chats, Speaker } from './chats.ts';
import type { Dialect, Frame } from './dialects.ts';
import { Dispatcher, type Message } from './dispatcher.ts';
import { idsOf } from './turn.ts';

type Hello = Extract<PomeloclawFrame, { type: 'hello' }>;
type Cancel = Extract<PomeloclawFrame, { type: 'cancel' }>;

interface Greeted {
  credential: Credential;
  /** The same, for the user that the hello declared. */
  declared: Credential;
  hello: Hello & { session_id: string };
  agent: string;
  /** Ends the watch on the credential, and the deliveries. */
  end(): void;
}

const frameTypes: unknown[] = ['hello', 'message', 'cancel', 'ping'];

/** One connection to /ws/web or /ws/ios. It follows a session only while a reply is due, so an idle one is cheap. */
export class ChatClient implements FrameHandler {
  private readonly id = newId('con');
  private readonly socket: FrameSocket<Frame>;
  private readonly dispatcher: Dispatcher;
  private readonly fromHeaders: Credential;
  private readonly query: unknown;
  private greeted?: Greeted;

  constructor(
    socket: WebSocket,
    { headers, query }: FastifyRequest,
    private readonly dialect: Dialect,
    private readonly chats: Chats,
  ) {
    this.socket = new FrameSocket(socket);
    this.dispatcher = new Dispatcher({ socket: this.socket, dialect, chats });
    this.fromHeaders = credentialOf(headers);
    this.query = query;
  }

  serve(): void {
    this.socket.serve(this);
    this.socket.onClose(() => this.greeted?.end());
    this.send({ type: 'hello_required', ...this.connection(), authenticated: false });
  }

  async receive(bytes: Buffer): Promise<void> {
    let code: string | undefined = 'bad_json';
    try {
      const json = readJson(bytes, 'The frame');
      code = frameTypes.includes((json as Partial<Frame> | null)?.type) ? undefined : 'unsupported_type';
      const frame = validate(PomeloclawFrame, json, 'frame');
      await inSpan(`WS ${this.dialect.path}`, { parent: null }, () => this.handle(frame));
    } catch (error) {
      const failure = toFailure(error);
      this.send({ type: 'error', code: code ?? failure.code, message: failure.message });
    }
  }

  refuse(error: Pick<Failure, 'code' | 'message'>, code?: string): void {
    const fallback = error.code === 'unauthenticated' ? 'unauthorized' : error.code;
    this.send({ type: 'error', code: code ?? fallback, message: error.message });
    this.socket.close(error);
  }

  private async handle(frame: PomeloclawFrame): Promise<void> {
    if (frame.type === 'ping') return this.send({ type: 'pong' });
    if (frame.type === 'hello')
      return this.greet(frame).catch((error: unknown) => this.refuseHello(frame, error));
    if (!this.greeted)
      return this.refuse(new TenonError('unauthenticated', 'The first frame must be a hello.'));
    return frame.type === 'cancel' ? this.cancel(this.greeted, frame) : this.message(this.greeted, frame);
  }

  /** A later hello replaces the earlier, as when a page opens another session. */
  private async greet(hello: Hello): Promise<void> {
    const { chats, dialect } = this;
    const { agent } = validate(AgentChoice, this.query, 'query');
    const credential = { ...this.fromHeaders, key: hello.token ?? this.fromHeaders.key };
    const speaker = await this.speaker(credential, hello.user_id);
    const { caller } = speaker;
    const { client_id, nick_name, session_title, session_id = newId('wsn') } = hello;
    const isResumed = dialect.showsTokens && hello.session_id !== undefined;
    const session = isResumed
      ? await chats.threads.store.sessionOf({ caller, agent, name: session_id })
      : undefined;
    const usage = await chats.tokenUsage(caller, session);

    const unwatch = chats.authenticator.watch(speaker.credential, caller, (error) => this.refuse(error));
    const detach = chats.connections.attach(
      caller,
      this.id,
      ({ id, to, event, text }) =>
        this.socket.write({
          type: 'proactive',
          target: to,
          text,
          useMarkdown: true,
          metadata: { delivery_id: id, event },
          timestamp: Date.now(),
        }),
      hello.session_id,
    );
    this.greeted?.end();
    const end = (): void => [unwatch, detach].forEach((stop) => stop());
    this.greeted = { credential, declared: speaker.credential, agent, hello: { ...hello, session_id }, end };
    this.socket.signedIn();
    this.send({
      type: 'hello_ack',
      ...this.connection(),
      authenticated: true,
      client_id,
      user_id: caller.user,
      nick_name,
      session_id,
      conversationId: session_id,
      session_title,
      ...dialect.greeting,
      ...usage,
    });
  }

  /** Its clients know 4401 for a missing token, and 4403 for a wrong one. */
  private refuseHello({ token = this.fromHeaders.key }: Hello, error: unknown): void {
    const failure = toFailure(error);
    const isWrong = token !== undefined && ['unauthenticated', 'forbidden'].includes(failure.code);
    if (isWrong) this.refuse({ ...failure, code: 'forbidden' }, 'auth_failed');
    else this.refuse(failure);
  }

  private async message(greeted: Greeted, message: Message): Promise<void> {
    if (!message.text?.trim() && !message.attachments?.length)
      return this.send({
        type: 'error',
        code: 'empty_text',
        message: 'A message needs text or an attachment.',
      });
    const { message_id = message.request_id ?? newId('msg'), request_id = message_id } = message;
    const name = message.session_id ?? greeted.hello.session_id;
    const ids = idsOf(name, message_id, request_id);
    const acknowledge = (status: string, reason?: string): void =>
      this.send({ type: 'dispatch_ack', ...ids, status, reason });
    try {
      const { speaker, thread } = await this.threadOf(greeted, message);
      const session_title =
        message.session_title ?? (message.session_id ? undefined : greeted.hello.session_title);
      const asked = { thread, message_id, request_id };
      await this.dispatcher.dispatch(speaker, asked, { ...message, session_title }, acknowledge);
    } catch (error) {
      const { message: text } = toFailure(error);
      acknowledge('error', text);
      this.send({ ...this.dialect.reply().end({ reason: 'failed', text, attachments: [] }), ...ids });
    }
  }

  private async cancel(greeted: Greeted, frame: Cancel): Promise<void> {
    const { session_id = greeted.hello.session_id, request_id = frame.message_id } = frame;
    const outcome = await this.threadOf(greeted, frame)
      .then(async ({ thread }) => ({ status: await this.dispatcher.cancel(thread, request_id) }))
      .catch((error: unknown) => ({ status: 'error', reason: toFailure(error).message }));
    this.send({ type: 'cancel_ack', session_id, request_id, ...outcome });
  }

  private async threadOf(
    { credential, declared, hello, agent }: Greeted,
    { user_id = hello.user_id, session_id = hello.session_id }: Message | Cancel,
  ): Promise<{ speaker: Speaker; thread: Thread }> {
    const speaker = await this.speaker(user_id === hello.user_id ? declared : credential, user_id);
    return { speaker, thread: { caller: speaker.caller, agent, name: session_id } };
  }

  private async speaker(credential: Credential, user: string | undefined): Promise<Speaker> {
    const action = `WS ${this.dialect.path}`;
    return this.chats.declared(await this.chats.admit(credential, action), user, action);
  }

  private connection(): object {
    return { connection_id: this.id, connectionId: this.id, serverTime: Date.now() };
  }

  private send(frame: Frame): void {
    void this.socket.send([{ ...frame, timestamp: Date.now() }]);
  }
}
