import { isDeepStrictEqual } from 'node:util';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import {
  actorOf,
  type Approval,
  type ApprovalDecision,
  type Caller,
  type StoredEvent,
  TenonError,
  type ToolSpec,
  validate,
  workspaceTools,
} from '@tenon/contracts';
import { repeat } from '@tenon/runtime';
import { ConfigsStore } from '@tenon/tenancy';
import { z } from 'zod';
import { Feed } from '../runs/feed.ts';
import { ApprovalsStore } from './approvals.store.ts';
import { redactForAudit, redactJson } from './redacted.ts';

/** Ends approvals, by a person's decision or by the clock, and sets their runs going again. */
@Injectable()
export class ApprovalsService implements OnModuleInit, OnModuleDestroy {
  private stopExpiring?: () => Promise<void>;

  constructor(
    private readonly store: ApprovalsStore,
    private readonly configs: ConfigsStore,
    private readonly feed: Feed,
  ) {}

  onModuleInit(): void {
    this.stopExpiring = repeat('expiring approvals', 1000, () => this.expireDue());
  }

  async onModuleDestroy(): Promise<void> {
    await this.stopExpiring?.();
  }

  async decide(caller: Caller, id: string, { decision, input, reason }: ApprovalDecision): Promise<Approval> {
    const approval = await this.store.get(caller, id);
    if (approval.requires_admin && decision !== 'deny' && caller.role !== 'admin')
      throw new TenonError('forbidden', 'Only a tenant admin may allow this call.');
    if (
      approval.requires_service &&
      decision !== 'deny' &&
      caller.role !== 'admin' &&
      caller.role !== 'service'
    )
      throw new TenonError('forbidden', 'Only a service or admin key may allow this call.');
    if (input && decision !== 'allow')
      throw new TenonError('invalid_request', 'input: an edit goes only with the decision "allow".');
    // A slip in the edit leaves the approval open. Other tools' inputs can be checked only by their run.
    const spec = new Map<string, ToolSpec>(Object.entries(workspaceTools)).get(approval.name);
    if (input && spec) validate(z.object({ input: spec.input }), { input }, 'body');

    const config = await this.configs.latest(caller.tenant);
    if (!isDeepStrictEqual(redactJson(config, input), input)) {
      throw new TenonError(
        'invalid_request',
        'input: this edit holds a secret, which the session’s events would show. Grant it through the agent’s sandbox.',
      );
    }
    const said = { decision, input: input ?? null, reason: reason ? config.redact(reason) : null };
    const by = actorOf(caller);
    this.announce(
      caller.tenant,
      await this.store.decide(caller, approval, { ...said, by }, redactForAudit(config, said)),
    );
    return this.store.get(caller, id);
  }

  private async expireDue(): Promise<void> {
    for (const due of await this.store.due()) this.announce(due.tenant_id, await this.store.expire(due));
  }

  private announce(tenant: string, events: StoredEvent[]): void {
    this.feed.stored(tenant, events);
    this.feed.wakeWorkers();
  }
}
