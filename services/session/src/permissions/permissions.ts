import { Injectable } from '@nestjs/common';
import { agents, allow, type EventData, newId, notFound, type ToolResult } from '@tenon/contracts';
import { ConfigsStore, type TenantConfig } from '@tenon/tenancy';
import { Review } from '../judge/safety/review.ts';
import type { Feature, Setup, Verdict } from '../loop/feature.ts';
import type { AuditNote, RunContext } from '../loop/run.ts';
import type { Tool, ToolCall } from '../loop/tool.ts';
import { ApprovalsStore } from './approvals.store.ts';
import { approvalsOf, hashOf, lastEdit } from './call-approvals.ts';
import { decide, type Decision } from './policy/policy.ts';
import { redactForAudit, redactJson } from './redacted.ts';
import { requestApproval } from './request-approval.ts';

const defaultTtlSeconds = 3600;

interface Judgement extends Decision {
  /** The real tool, where the call goes through a wrapper. */
  name: string;
  input: ToolCall['input'];
  config: TenantConfig;
  requiresAdmin: boolean;
  requiresService: boolean;
  ttlSeconds: number;
}

/** Judges each call by the rules of that moment, and parks the run on those that need a person. */
@Injectable()
export class Permissions implements Feature {
  constructor(
    private readonly configs: ConfigsStore,
    private readonly approvals: ApprovalsStore,
    private readonly review: Review,
  ) {}

  beforeRun(run: RunContext, setup: Setup): void {
    if (run.kind === 'tool') setup.tools.push(requestApproval);
  }

  async beforeTool(run: RunContext, asked: ToolCall, tool: Tool): Promise<Verdict> {
    const { pending, approved } = approvalsOf(run, asked);
    // Not judged again meanwhile: the decision, which may close the call, could be landing right now.
    if (pending) return { wait: { type: 'approval', id: pending } };
    const call = { ...asked, input: approved?.input ?? asked.input };
    if (approved?.input) tool.check(call.input);

    const ruled = await this.judgeAfresh(run, call, tool);
    // The judge reviews a model's calls, and has nothing to add to a person's answer.
    const settled = approved || ruled.outcome === 'deny' || ruled.reads || run.kind === 'tool';
    const revision = settled
      ? undefined
      : await this.review.of({ run, name: ruled.name, input: ruled.input }, ruled);
    const judged = { ...ruled, ...revision, reason: ruled.config.redact((revision ?? ruled).reason) };
    const allowed = (reason: string): Verdict => ({
      input: call.input,
      audit: noteOf(call, { ...judged, outcome: 'allow', reason }),
    });
    if (judged.outcome === 'allow') return allowed(judged.reason);
    if (judged.outcome === 'deny') return deny(run, call, judged);

    const approvers: readonly string[] = judged.requiresAdmin
      ? allow.admins
      : judged.requiresService
        ? allow.backends
        : allow.endUsers;
    if (approved && approvers.includes(approved.by)) return allowed(`Approved in ${approved.id}.`);
    const grant = judged.grant && judged.config.redact(judged.grant);
    if (grant && (await this.approvals.isGranted(run.scope, run.session.id, grant, approvers)))
      return allowed('Approved for the session.');
    if (run.options.unattended)
      return deny(run, call, {
        ...judged,
        reason: `${judged.reason} Nobody attends this run to approve it.`,
      });
    return ask(run, call, judged, hashOf(asked));
  }

  /** The model would otherwise take the result for that of the call that it made. */
  afterTool(run: RunContext, call: ToolCall, result: ToolResult): ToolResult | undefined {
    const edit = lastEdit(run, call);
    if (!edit || run.kind === 'tool') return undefined;
    return {
      ...result,
      output: `[The approver changed the input to ${JSON.stringify(edit)}]\n${result.output}`,
    };
  }

  /** For a feature that makes a call of its own, where the run cannot wait. */
  async wouldAllow(run: RunContext, call: Pick<ToolCall, 'name' | 'input'>, tool: Tool): Promise<boolean> {
    return (await this.judge(run, call, tool)).outcome === 'allow';
  }

  /** A call's start is refused if the rules have changed. To stop a call takes a write to find that out. */
  private async judgeAfresh(run: RunContext, call: ToolCall, tool: Tool): Promise<Judgement> {
    const judged = await this.judge(run, call, tool);
    if (judged.outcome === 'allow') return judged;
    await run.commit();
    return this.judge(run, call, tool);
  }

  private async judge(
    run: RunContext,
    call: Pick<ToolCall, 'name' | 'input'>,
    tool: Tool,
  ): Promise<Judgement> {
    const { config_version, permission_mode } = run.rulesVersion;
    const config = await this.configs.at(run.scope.tenant, config_version);
    // The latest revision, or pinning an older one would be a way to loosen the rules.
    const agent = (config.all(agents).get(run.agent.name) ?? run.agent).permissions;
    const tenant = config.settings.permissions;
    const real = tool.judgedAs?.(call.input);
    const { name, input } = real ?? call;
    const reads = (real?.effect ?? tool.effect) === 'read' || tool.harmless === true;
    const above = run.options.parent?.agents ?? [];
    const binding = [
      agent,
      ...above.map((each) => (config.all(agents).get(each) ?? notFound('agent', each)).permissions),
    ];
    const decision = strictest(
      binding.map(({ mode, allow, ask: asked, deny: denied }) =>
        decide(
          {
            modes: permission_mode ? [mode, permission_mode] : [mode],
            allow: [...tenant.allow, ...allow],
            ask: [...tenant.ask, ...asked],
            deny: [...tenant.deny, ...denied],
          },
          { name, input, reads, alwaysAsks: real?.alwaysAsks ?? tool.alwaysAsks },
        ),
      ),
    );
    const { require_admin = false, ttl_seconds } = run.options.approval ?? {};
    const requiresService = [tenant, ...binding].some((each) => each.require_service);
    const requiresAdmin = [tenant, ...binding].some((each) => each.require_admin) || require_admin;
    return {
      ...decision,
      judgeable: decision.judgeable && !requiresAdmin && !requiresService,
      name,
      input,
      config,
      requiresAdmin,
      requiresService,
      ttlSeconds:
        ttl_seconds ?? agent.approval_ttl_seconds ?? tenant.approval_ttl_seconds ?? defaultTtlSeconds,
    };
  }
}

/** A child's call must pass the rules of each agent above it too, and a grant must cover every reason to ask. */
function strictest(decisions: Decision[]): Decision {
  const outcomes = ['allow', 'ask', 'deny'];
  const worst = decisions.reduce((a, b) =>
    outcomes.indexOf(b.outcome) > outcomes.indexOf(a.outcome) ? b : a,
  );
  const grants = new Set(decisions.flatMap(({ grant }) => grant ?? []));
  return {
    ...worst,
    grant: worst.grant && [...grants].join(', and '),
    judgeable: decisions.every(({ outcome, judgeable }) => outcome === 'allow' || judgeable),
    allowedBy: decisions.find(({ allowedBy }) => allowedBy)?.allowedBy,
  };
}

function deny(run: RunContext, call: ToolCall, judged: Judgement): Verdict {
  run.audit(noteOf(call, { ...judged, outcome: 'deny' }));
  return { result: { status: 'denied', output: `This call is not permitted. ${judged.reason}` } };
}

function ask(run: RunContext, call: ToolCall, judged: Judgement, input_hash: string): Verdict {
  const { name, risk, reason, grant, config } = judged;
  const data: EventData<'approval.requested'> = {
    approval_id: newId('apr'),
    call_id: call.call_id,
    name,
    input: redactJson(config, call.input),
    input_hash,
    risk,
    reason,
    grant: grant ? config.redact(grant) : null,
    requires_admin: judged.requiresAdmin,
    requires_service: judged.requiresService,
    expires_at: new Date(Date.now() + judged.ttlSeconds * 1000).toISOString(),
  };
  run.record({ type: 'approval.requested', data });
  run.audit(noteOf(call, judged, { approval_id: data.approval_id }));
  return { wait: { type: 'approval', id: data.approval_id } };
}

function noteOf(
  call: ToolCall,
  { outcome, name, reason, risk, config }: Judgement,
  more: object = {},
): AuditNote {
  const details = { tool: name, input: redactForAudit(config, call.input), reason, risk, ...more };
  return { action: `permission.${outcome}`, target: call.call_id, details };
}
