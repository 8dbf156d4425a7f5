import { isDeepStrictEqual } from 'node:util';
import type { TenonClient } from '@tenon/client';
import {
  type ApprovalDecision,
  decideApproval,
  type EventData,
  hasCode,
  notFound,
  type PermissionMode,
  type SessionEvent,
  TenonError,
  truncate,
  updateSession,
} from '@tenon/contracts';
import type { Permission, Send } from './frames.ts';

type Request = EventData<'approval.requested'>;

/** The session's mode for each of the host's. `acceptEdits` and `dontAsk` also answer for the host. */
const sessionModes = new Map<string, PermissionMode>([
  ['default', 'default'],
  ['acceptEdits', 'default'],
  ['dontAsk', 'default'],
  ['plan', 'plan'],
  ['bypassPermissions', 'allow'],
  ['allow', 'allow'],
  ['auto', 'judge'],
  ['ask', 'ask'],
]);

const editingTools = ['write_file', 'edit_file'];

/** Puts approvals to the host as `can_use_tool` requests. */
export class Permissions {
  /** As the host set it. */
  private mode?: string;
  /** Since the last result. */
  readonly denials: object[] = [];
  private readonly open = new Map<string, Request>();
  private readonly answered = new Set<string>();

  constructor(
    private readonly client: TenonClient,
    private readonly send: Send,
    private hostAnswers: boolean,
  ) {}

  /** A session can only tighten its agent's mode, so `default` leaves a tighter agent as it is. */
  async setMode(id: string, name: string): Promise<void> {
    const mode = sessionModes.get(name);
    if (!mode)
      throw new TenonError(
        'invalid_request',
        `mode: expected one of ${[...sessionModes.keys()].join(', ')}.`,
      );
    await this.client
      .call(updateSession, { params: { id }, body: { permissions: { mode } } })
      .catch((error: unknown) => {
        if (mode !== 'default' || !hasCode(error, 'forbidden')) throw error;
        return this.client.call(updateSession, { params: { id }, body: { permissions: { mode: null } } });
      });
    this.mode = name;
  }

  /** What the host calls the mode that is in force. */
  nameOf(mode: PermissionMode): string {
    if (this.mode && sessionModes.get(this.mode) === mode) return this.mode;
    return [...sessionModes].find(([, meant]) => meant === mode)?.[0] ?? mode;
  }

  async follow({ type, data }: SessionEvent): Promise<void> {
    if (type === 'approval.requested') await this.ask(data);
    if (type === 'approval.resolved') this.resolved(data.approval_id, data.status === 'denied');
  }

  async ask(request: Request): Promise<void> {
    const { approval_id: request_id, name, input, call_id, reason, risk, grant, requires_admin } = request;
    if (this.open.has(request_id)) return;
    this.open.set(request_id, request);
    if (this.mode === 'acceptEdits' && editingTools.includes(name) && risk !== 'high' && !requires_admin) {
      const allowed = await this.decide(request_id, { decision: 'allow' }).then(
        () => true,
        () => false,
      );
      if (allowed) return;
    }
    if (!this.hostAnswers || this.mode === 'dontAsk') return this.denyUnasked(request_id);
    const rule = {
      type: 'addRules',
      behavior: 'allow',
      destination: 'session',
      rules: [{ toolName: name, ruleContent: grant }],
    };
    this.send({
      type: 'control_request',
      request_id,
      request: {
        subtype: 'can_use_tool',
        tool_name: name,
        input,
        tool_use_id: call_id,
        permission_suggestions: grant ? [rule] : [],
        decision_reason: reason,
        risk,
        requires_admin,
      },
    });
  }

  /** If this throws, the request stays open for another answer. */
  async answer(id: string, permission: Permission): Promise<void> {
    const { input, grant } = this.open.get(id) ?? notFound('open permission request', id);
    if (permission.behavior === 'deny')
      return this.decide(id, {
        decision: 'deny',
        reason: truncate(permission.message ?? '', 2000) || undefined,
      });
    const edited = permission.updatedInput ?? input;
    if (!isDeepStrictEqual(edited, input)) return this.decide(id, { decision: 'allow', input: edited });
    const widens = permission.updatedPermissions?.some(
      ({ type, behavior }) => type === 'addRules' && behavior === 'allow',
    );
    return this.decide(id, { decision: widens && grant ? 'allow_session' : 'allow' });
  }

  /** Withdraws every request but these. */
  keepOnly(ids: string[]): void {
    for (const id of this.open.keys()) if (!ids.includes(id)) this.resolved(id, false);
  }

  /** The host's input has ended, so nobody can answer any more. */
  async hostIsSilent(): Promise<void> {
    this.hostAnswers = false;
    for (const id of this.open.keys()) if (!this.answered.has(id)) await this.denyUnasked(id);
  }

  private resolved(request_id: string, wasDenied: boolean): void {
    const request = this.open.get(request_id);
    if (!request) return;
    this.open.delete(request_id);
    if (wasDenied)
      this.denials.push({ tool_name: request.name, tool_use_id: request.call_id, tool_input: request.input });
    if (!this.answered.delete(request_id)) this.send({ type: 'control_cancel_request', request_id });
  }

  private denyUnasked(id: string): Promise<void> {
    return this.decide(id, { decision: 'deny', reason: 'Nobody is there to approve this call.' });
  }

  /** A conflict means that it was decided elsewhere, or has expired. The run goes on either way. */
  private async decide(id: string, body: ApprovalDecision): Promise<void> {
    this.answered.add(id);
    await this.client.call(decideApproval, { params: { id }, body }).catch((error: unknown) => {
      if (hasCode(error, 'conflict')) return;
      this.answered.delete(id);
      throw error;
    });
  }
}
