import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  type Caller,
  cancelRun,
  createRun,
  createSession,
  decideApproval,
  deleteSession,
  describeFile,
  downloadFile,
  emptyRequest,
  getApproval,
  getRun,
  getSession,
  listEvents,
  listRuns,
  listSessions,
  notFound,
  postToolResult,
  type RouteRequest,
  type RouteSpec,
  type Session,
  TenonError,
  toParts,
  updateSession,
  uploadFile,
} from '@tenon/contracts';
import { LRUCache } from 'lru-cache';
import type { z } from 'zod';

/** Throws if the token may not make the request. Returns the caller that the request is made as. */
type Rule<Request> = (request: Request) => Caller | Promise<Caller>;

type ById = { caller: Caller; params: { id: string } };

function rule<Spec extends RouteSpec>(
  route: Spec,
  check: Rule<RouteRequest<Spec>>,
): [RouteSpec, Rule<never>] {
  return [route, check];
}

/**
 * All that a user token reaches: its user's own sessions with its agents, and what belongs to those. A route
 * without a rule here is closed to it, and so is a field that a rule does not name.
 */
@Injectable()
export class TokenReach {
  /** Neither a session's owner, agent nor parent ever changes. */
  private readonly sessions = new LRUCache<string, Pick<Session, 'agent' | 'parent_id'>>({ max: 50_000 });

  private readonly rules = new Map<RouteSpec, Rule<never>>([
    rule(createSession, ({ caller, body }) => {
      onlyFields(createSession.body, body, ['agent', 'title', 'metadata']);
      return withAgent(caller, body.agent) ?? refuseAgent(caller);
    }),
    rule(listSessions, ({ caller, query: { agent, parent_id } }) => {
      if (parent_id) throw new TenonError('forbidden', 'parent_id: a user token cannot set this.');
      if (agent && !withAgent(caller, agent)) refuseAgent(caller);
      return { ...caller, groups: [] };
    }),
    rule(getSession, (request) => this.session(request)),
    rule(updateSession, (request) => {
      onlyFields(updateSession.body, request.body, ['title']);
      return this.session(request);
    }),
    rule(deleteSession, (request) => this.session(request)),
    rule(listEvents, (request) => this.session(request)),
    rule(listRuns, (request) => this.session(request)),
    rule(createRun, async (request) => {
      const { caller, body } = request;
      onlyFields(createRun.body, body, ['input', 'when_busy', 'wait', 'stream']);
      for (const part of toParts(body.input))
        if (part.type === 'file') await this.file({ caller, params: { id: part.file_id } });
      return this.session(request);
    }),
    rule(getRun, (request) => this.run(request)),
    rule(cancelRun, (request) => this.run(request)),
    rule(postToolResult, (request) => this.run(request)),
    rule(decideApproval, (request) => {
      // An edit would be a way to call a tool with any input, and with no model.
      onlyFields(decideApproval.body, request.body, ['decision', 'reason']);
      return this.approval(request);
    }),
    rule(uploadFile, ({ caller }) => ({ ...caller, groups: [] })),
    rule(describeFile, (request) => this.file(request)),
    rule(downloadFile, (request) => this.file(request)),
  ]);

  constructor(private readonly bus: Bus) {}

  /** Returns the caller to go on with. Any other kind of caller passes as it is. */
  async check<Spec extends RouteSpec>(
    route: Spec,
    request: Partial<RouteRequest<Spec>> & { caller: Caller },
  ): Promise<Caller> {
    if (request.caller.role !== 'token') return request.caller;
    const check = this.rules.get(route);
    if (!check) throw new TenonError('forbidden', 'This route is closed to user tokens.');
    return check(request as never);
  }

  private async session({ caller, params }: ById): Promise<Caller> {
    return (await this.through(caller, params.id)) ?? notFound('session', params.id);
  }

  private async run(request: ById): Promise<Caller> {
    const { session_id } = await this.bus.call(getRun, { ...ownRequest(request), query: { wait: 0 } });
    return (await this.through(request.caller, session_id)) ?? notFound('run', request.params.id);
  }

  private async approval(request: ById): Promise<Caller> {
    const approval = await this.bus.call(getApproval, ownRequest(request));
    const caller =
      (await this.through(request.caller, approval.session_id, { orChild: true })) ??
      notFound('approval', approval.id);
    if (!approval.requires_service && !approval.requires_admin) return caller;
    throw new TenonError('forbidden', 'This approval is not for a user token to decide.');
  }

  private async file(request: ById): Promise<Caller> {
    const { session_id } = await this.bus.call(describeFile, ownRequest(request));
    if (session_id === null) return request.caller;
    return (await this.through(request.caller, session_id)) ?? notFound('file', request.params.id);
  }

  /** The caller, with what the session's agent hides. A child session is a tool's inside, and shows only its approvals. */
  private async through(caller: Caller, id: string, { orChild = false } = {}): Promise<Caller | undefined> {
    const name = JSON.stringify([caller.tenant, caller.user, id]);
    const { agent, parent_id } =
      this.sessions.get(name) ?? (await this.bus.call(getSession, ownRequest({ caller, params: { id } })));
    this.sessions.set(name, { agent, parent_id });
    if (parent_id === null) return withAgent(caller, agent);
    return orChild ? this.through(caller, parent_id, { orChild }) : undefined;
  }
}

/** Without the user's groups, so that nothing of a group's is found. */
function ownRequest({ caller, params }: ById): ById & Omit<typeof emptyRequest, 'params'> {
  return { ...emptyRequest, caller: { ...caller, groups: [] }, params };
}

function withAgent(caller: Caller, agent: string): Caller | undefined {
  const { token } = caller;
  return token?.agents.includes(agent)
    ? { ...caller, token: { ...token, hide: { [agent]: token.hide[agent] ?? [] } } }
    : undefined;
}

function refuseAgent({ token }: Caller): never {
  throw new TenonError('forbidden', `agent: this token reaches only ${token?.agents.join(', ')}.`);
}

/** Every other field must be as it is when left out. */
function onlyFields({ shape }: z.ZodObject, body: object, allowed: string[]): void {
  for (const [field, value] of Object.entries(body)) {
    if (allowed.includes(field)) continue;
    if (!isDeepStrictEqual(value, (shape[field] as z.ZodType | undefined)?.safeParse(undefined).data))
      throw new TenonError('forbidden', `${field}: a user token cannot set this.`);
  }
}
