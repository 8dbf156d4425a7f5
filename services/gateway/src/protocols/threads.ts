import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  type AgentWork,
  createSession,
  deleteSession,
  emptyRequest,
  NewSession,
  type RunRequest,
  validate,
} from '@tenon/contracts';
import { sha256 } from '@tenon/runtime';
import type { z } from 'zod';
import { Repeats } from './repeats.ts';
import { type Thread, ThreadsStore } from './threads.store.ts';

export type SessionFields = Pick<z.input<typeof NewSession>, 'title' | 'metadata' | 'messages'>;

/** Gives a session to each conversation that a client names. */
@Injectable()
export class Threads {
  constructor(
    readonly store: ThreadsStore,
    readonly repeats: Repeats,
    private readonly bus: Bus,
  ) {}

  /** Of two first requests that race, both get the same session. */
  async open(thread: Thread, fields: SessionFields = {}): Promise<{ id: string; created: boolean }> {
    const { caller, agent } = thread;
    const known = await this.store.sessionOf(thread);
    if (known) return { id: known, created: false };
    const body = validate(NewSession, { ...fields, agent }, 'session');
    const { id } = await this.bus.call(createSession, { ...emptyRequest, caller, body });
    if (await this.store.begin(thread, id)) return { id, created: true };
    await this.bus.call(deleteSession, { ...emptyRequest, caller, params: { id } });
    return this.open(thread, fields);
  }

  /** `key` is the client's id of the message. It need be unique only in its thread. */
  async request(thread: Thread, key: string, work: AgentWork, fields?: SessionFields): Promise<RunRequest> {
    const { id } = await this.open(thread, fields);
    const idempotencyKey = sha256(JSON.stringify([thread.agent, thread.name, key]));
    return { caller: thread.caller, session_id: id, work, idempotencyKey };
  }
}
