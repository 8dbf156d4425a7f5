import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  type ApprovalDecision,
  type Caller,
  decideApproval,
  emptyRequest,
  getApproval,
  listApprovals,
  TenonError,
} from '@tenon/contracts';
import { UsersStore } from '@tenon/tenancy';
import type { Channel } from '../lines.ts';
import { decisionByText, decisionText, noSuchApproval } from '../outbound/approval-text.ts';
import { postKey } from '../outbound/poster.ts';
import { callerIn } from './speaker.ts';
import { type Turn, TurnsStore } from './turns.store.ts';

/** Decides approvals from a chat. Everyone there sees the buttons, so each press is checked. */
@Injectable()
export class Decisions {
  constructor(
    private readonly turns: TurnsStore,
    private readonly users: UsersStore,
    private readonly bus: Bus,
  ) {}

  /** The turn in whose reply this channel asked for the approval, if it is still open. */
  askedIn({ config, spec }: Channel, approval: string): Promise<Turn | undefined> {
    return this.turns.ofPost(config.id, spec.name, postKey(config.id, approval));
  }

  async decide(
    { config, spec }: Channel,
    { progress: asker }: Turn,
    user: string | undefined,
    id: string,
    body: ApprovalDecision,
  ): Promise<void> {
    const isApprover = user !== undefined && spec.approvers.includes(user);
    if (user === undefined || !asker.user || !asker.conversation || (user !== asker.user && !isApprover))
      throw new TenonError('forbidden', 'Only the person who asked, or an approver, may decide this.');
    if ((await this.users.get(config.id, user)).status !== 'active')
      throw new TenonError('forbidden', 'Your user is suspended.');

    const request = {
      ...emptyRequest,
      caller: callerIn(config.id, user, asker.conversation),
      params: { id },
    };
    const approval = await this.bus.call(getApproval, request);
    // A second press, or the same one after a takeover.
    if (approval.resolution?.decision === body.decision) return;
    const needed = approval.requires_admin ? 'admin' : approval.requires_service ? 'service' : 'member';
    const role = isApprover ? needed : 'member';
    await this.bus.call(decideApproval, { ...request, caller: { ...request.caller, role }, body });
  }

  /** Answers `/approve [#CODE] [session]` and `/deny [#CODE] [reason]`. Undefined for any other text. */
  async byText(
    channel: Channel,
    caller: Caller,
    session_id: string,
    text: string,
  ): Promise<string | undefined> {
    if (!decisionText.test(text)) return undefined;
    const query = { status: 'pending', session_id, limit: 100 } as const;
    const { data } = await this.bus.call(listApprovals, { ...emptyRequest, caller, query });
    const decision = decisionByText(text, data);
    if (typeof decision !== 'object') return decision;
    const asked = await this.askedIn(channel, decision.id);
    if (!asked) return noSuchApproval;
    await this.decide(channel, asked, caller.user ?? undefined, decision.id, decision.body);
    return decision.body.decision === 'deny' ? 'Denied.' : 'Allowed.';
  }
}
