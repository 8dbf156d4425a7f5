import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  type Caller,
  createSession,
  deleteSession,
  emptyRequest,
  getSession,
  hasCode,
  Id,
  type RunRequest,
  type Session,
  TenonError,
  validate,
} from '@tenon/contracts';
import type { Exchange } from '../../http/respond.ts';
import { RunStreams } from '../../runs/run-streams.ts';
import type { Delivery } from '../delivery.ts';
import type { Question } from '../dialect.ts';
import { forbidRetry } from '../errors.ts';
import type { AgentInput } from './agent-input.ts';
import { AgentRequestsStore } from './agent-requests.store.ts';
import { waitNotice } from './wait-notice.ts';

export interface AgentCall {
  caller: Caller;
  idempotencyKey?: string;
  exchange: Exchange;
  question: Question;
  delivery: Delivery;
  signal: AbortSignal;
}

/** Decides which session and which run a request means. Every attempt at one request gets the same. */
@Injectable()
export class AgentSessions {
  constructor(
    private readonly requests: AgentRequestsStore,
    private readonly streams: RunStreams,
    private readonly bus: Bus,
  ) {}

  async runRequest(call: AgentCall, input: AgentInput): Promise<RunRequest> {
    const { caller, exchange, signal } = call;
    const named = await this.named(call, input.agent);
    const { id } =
      named ?? (await this.bus.call(createSession, { ...emptyRequest, caller, body: input.newSession() }));
    let session_id: string | undefined;
    try {
      // The retry of a client that has given up may have overtaken this attempt.
      signal.throwIfAborted();
      const joined = await this.requests.join(caller, exchange.request, call.idempotencyKey, id);
      session_id = joined.session_id;
      if (named && joined.id === exchange.request.id) await this.refuseIfBlocked(caller, named);
      return { caller, session_id, work: input.work, idempotencyKey: joined.id };
    } catch (error) {
      if (hasCode(error, 'conflict')) forbidRetry(exchange.reply);
      // The request may have been stored after all, and its session is then the one that a retry will use.
      if (hasCode(error, 'unavailable')) session_id = id;
      throw error;
    } finally {
      if (!named && session_id !== id)
        await this.bus.call(deleteSession, { ...emptyRequest, caller, params: { id } });
    }
  }

  private async named(
    { caller, exchange, question }: AgentCall,
    agent: string,
  ): Promise<Session | undefined> {
    const previous = question.afterRun ? await this.streams.read(caller, question.afterRun) : undefined;
    const header = exchange.request.headers['x-tenon-session'];
    const id = header === undefined ? previous?.session_id : validate(Id, header, 'X-Tenon-Session');
    if (id === undefined) return undefined;
    const session = await this.bus.call(getSession, { ...emptyRequest, caller, params: { id } });
    if (session.agent === agent) return session;
    throw new TenonError(
      'invalid_request',
      `model: the session "${id}" is with the agent "${session.agent}".`,
    );
  }

  /** A message would wait in the queue, with its client, for as long as nobody decides. */
  private async refuseIfBlocked(caller: Caller, { active_run_id }: Session): Promise<void> {
    const notice = active_run_id && waitNotice(await this.streams.read(caller, active_run_id));
    if (notice) throw new TenonError('conflict', `The session’s last run has not ended. ${notice}`);
  }
}
