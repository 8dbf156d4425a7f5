import type { Bus } from '@tenon/bus';
import {
  acceptRun,
  allow,
  type Caller,
  cancelRun,
  ClientFrame,
  createRun,
  decideApproval,
  emptyRequest,
  listEvents,
  newId,
  readJson,
  type ServerFrame,
  TenonError,
  validate,
} from '@tenon/contracts';
import { inSpan, toFailure } from '@tenon/runtime';
import type { WebSocket } from 'ws';
import type { Authenticator, Credential } from '../access/authenticator.ts';
import type { TokenReach } from '../access/tokens/token-reach.ts';
import { visibleAnswer } from '../access/tokens/token-view.ts';
import type { Connections } from '../channels/targets/connections.ts';
import { FrameSocket } from '../http/frame-socket.ts';
import type { Follower } from './follower.ts';
import type { RunStreams } from './run-streams.ts';

const maxSessions = 100;

type Frame<Type> = Extract<ClientFrame, { type: Type }>;

/** One connection to /v1/ws. Its frames are handled one at a time, so runs are accepted in the order sent. */
export class SocketClient {
  private signedIn?: { credential: Credential; caller: Caller };
  private readonly followers = new Map<string, Follower>();
  private readonly socket: FrameSocket<ServerFrame>;
  private origin?: string;
  private connectionId?: string;

  constructor(
    socket: WebSocket,
    private readonly authenticator: Authenticator,
    private readonly reach: TokenReach,
    private readonly streams: RunStreams,
    private readonly connections: Connections,
    private readonly bus: Bus,
  ) {
    this.socket = new FrameSocket(socket);
  }

  serve(fromHeaders: Credential): void {
    this.origin = fromHeaders.origin;
    this.socket.serve(
      {
        receive: (bytes) => inSpan('WS /v1/ws', { parent: null }, () => this.receive(bytes)),
        refuse: (error) => this.close(error),
      },
      fromHeaders.key ? this.signIn(fromHeaders).catch((error: unknown) => this.close(error)) : undefined,
    );
    this.socket.onClose(() => this.followers.forEach((follower) => follower.stop()));
  }

  private async receive(bytes: Buffer): Promise<void> {
    let id: ClientFrame['id'];
    try {
      const json = readJson(bytes, 'The frame');
      id = (json as Partial<ClientFrame> | null)?.id;
      await this.handle(
        validate(ClientFrame, json, 'frame'),
        (data) =>
          void this.socket.send([
            { type: 'result', id, data: this.signedIn ? visibleAnswer(this.signedIn.caller, data) : data },
          ]),
      );
    } catch (error) {
      if (this.signedIn) void this.socket.send([{ type: 'error', id, error: toFailure(error) }]);
      else this.close(error, id);
    }
  }

  private async handle(frame: ClientFrame, answer: (data: unknown) => void): Promise<void> {
    if (frame.type === 'auth') return this.signIn(frame).then(() => answer({}));
    if (!this.signedIn)
      throw new TenonError('unauthenticated', 'The first frame must be {"type": "auth", "key": …}.');
    if (frame.type === 'ping') return answer({});
    const caller = await this.authenticator.admit(
      this.signedIn.credential,
      { roles: allow.endUsers },
      `WS ${frame.type}`,
    );

    switch (frame.type) {
      case 'run':
        return this.run(caller, frame, answer);
      case 'subscribe': {
        const reader = await this.reach.check(listEvents, { caller, params: { id: frame.session_id } });
        await this.following(reader, frame.session_id, (follower) => follower.startReplay(frame.after));
        return answer({});
      }
      case 'listen':
        return answer({ target: `connection:${this.listen(caller)}` });
      case 'unsubscribe':
        this.unfollow(frame.session_id);
        return answer({});
      case 'approval': {
        const { type: _type, id: _id, approval_id, ...body } = frame;
        const request = { ...emptyRequest, caller, params: { id: approval_id }, body };
        await this.reach.check(decideApproval, request);
        return answer(await this.bus.call(decideApproval, request));
      }
      case 'cancel': {
        const request = { ...emptyRequest, caller, params: { id: frame.run_id } };
        await this.reach.check(cancelRun, request);
        return answer(await this.bus.call(cancelRun, request));
      }
    }
  }

  private async signIn({ key, user, tenant }: Credential): Promise<void> {
    if (this.signedIn) throw new TenonError('conflict', 'This connection is already signed in.');
    const credential = { key, user, tenant, origin: this.origin };
    const caller = await this.authenticator.admit(credential, { roles: allow.endUsers }, 'WS auth');
    this.signedIn = { credential, caller };
    this.socket.signedIn();
    this.socket.onClose(this.authenticator.watch(credential, caller, (error) => this.close(error)));
  }

  /** From here on, schedules and hooks can deliver to this socket. */
  private listen(caller: Caller): string {
    if (caller.role === 'token')
      throw new TenonError('forbidden', 'A user token cannot listen for deliveries.');
    if (this.connectionId) return this.connectionId;
    this.connectionId = newId('con');
    this.socket.onClose(
      this.connections.attach(caller, this.connectionId, ({ id, event, text }) =>
        this.socket.write({ type: 'delivery', delivery_id: id, event, text }),
      ),
    );
    return this.connectionId;
  }

  /** A run also subscribes to its session. */
  private async run(sender: Caller, frame: Frame<'run'>, answer: (data: unknown) => void): Promise<void> {
    const { type: _type, id: _id, session_id, idempotency_key, ...work } = frame;
    const body = { ...work, wait: false, stream: false };
    const caller = await this.reach.check(createRun, { caller: sender, params: { id: session_id }, body });
    const request = { caller, session_id, work, idempotencyKey: idempotency_key };
    if (this.followers.has(session_id)) return answer((await this.bus.call(acceptRun, request)).run);
    await this.following(caller, session_id, (follower) =>
      this.streams.acceptAndFollow(request, follower, answer),
    );
  }

  private async following(
    caller: Caller,
    sessionId: string,
    start: (follower: Follower) => Promise<unknown>,
  ): Promise<void> {
    this.unfollow(sessionId);
    if (this.followers.size >= maxSessions) {
      throw new TenonError(
        'conflict',
        `A connection follows ${maxSessions} sessions at most. Unsubscribe from one.`,
      );
    }
    const follower = this.streams.follower(caller, sessionId, {
      send: (events) => this.socket.send(events),
      fail: (error) => {
        this.unfollow(sessionId);
        void this.socket.send([{ type: 'error', id: undefined, error: toFailure(error) }]);
      },
    });
    this.followers.set(sessionId, follower);
    await start(follower).catch((error: unknown) => {
      this.unfollow(sessionId);
      throw error;
    });
  }

  private unfollow(sessionId: string): void {
    this.followers.get(sessionId)?.stop();
    this.followers.delete(sessionId);
  }

  private close(cause: unknown, id?: ClientFrame['id']): void {
    const error = toFailure(cause);
    void this.socket.send([{ type: 'error', id, error }]);
    this.socket.close(error);
  }
}
