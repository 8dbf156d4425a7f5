import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { agents, type AgentSpec, type Document, hasCode, notFound, TenonError } from '@tenon/contracts';
import { inSpan, log, toFailure } from '@tenon/runtime';
import { ConfigsStore, DocumentsStore, type TenantConfig } from '@tenon/tenancy';
import { asChild, commonPatterns } from '../delegation/children/rights.ts';
import { Features } from '../features/features.ts';
import { agentLoop } from '../loop/agent-loop.ts';
import type { Outcome } from '../loop/run.ts';
import { Feed } from '../runs/feed.ts';
import { ActiveRun } from './active-run.ts';
import type { Lease } from './lease.ts';
import type { Claim } from './leases.store.ts';

/** A run that has outlived this many workers is probably what kills them. */
const maxRecoveries = 10;

/** Takes one claimed run through the loop, and turns whatever stops it into an outcome. */
@Injectable()
export class RunDriver {
  constructor(
    private readonly configs: ConfigsStore,
    private readonly documents: DocumentsStore,
    private readonly features: Features,
    private readonly feed: Feed,
    private readonly bus: Bus,
  ) {}

  /** Never throws. If nothing can be written, the lease runs out and the sweep recovers the run. */
  drive(claim: Claim, lease: Lease, onActive: (run: ActiveRun) => void): Promise<void> {
    const attributes = {
      'tenon.run.id': claim.run.id,
      'tenon.tenant.id': claim.run.tenant_id,
      'gen_ai.operation.name': 'invoke_agent',
      'gen_ai.agent.name': claim.session.agent,
      'gen_ai.conversation.id': claim.session.id,
    };
    return inSpan('run', { parent: claim.run.trace, attributes }, async () => {
      try {
        const run = await this.activate(claim, lease);
        onActive(run);
        await agentLoop(run, this.features.all);
      } catch (error) {
        const outcome = outcomeOf(error, lease);
        if (outcome) await lease.write(false, outcome);
      }
    }).catch((err: unknown) => log.warn({ err, run: claim.run.id }, 'left a run for the sweep to recover'));
  }

  private async activate(claim: Claim, lease: Lease): Promise<ActiveRun> {
    lease.signal.throwIfAborted();
    if (claim.run.recoveries > maxRecoveries) {
      throw new TenonError(
        'internal',
        `The run was given up after ${maxRecoveries} workers had failed to finish it.`,
      );
    }
    const config = await this.configs.at(claim.run.tenant_id, claim.config_version);
    const own = await this.agentOf(claim, config);
    const { parent } = claim.run.options;
    const agent = parent
      ? asChild(own, parent, (name) => config.all(agents).get(name) ?? notFound('agent', name))
      : own;
    lease.agentRevision = agent.revision;
    return new ActiveRun(lease, claim.session, config, agent, this.bus, this.feed);
  }

  /** A run that resumes keeps the revision that it began with. */
  private async agentOf({ run, session }: Claim, config: TenantConfig): Promise<Document<AgentSpec>> {
    const latest = config.all(agents).get(session.agent) ?? notFound('agent', session.agent);
    const revision = run.agent_revision ?? session.revision ?? latest.revision;
    if (revision === latest.revision) return latest;
    return withinRightsOf(latest, await this.documents.get(agents, config.id, session.agent, revision));
  }
}

/** Any user can pin a revision, so an old one must not bring back a grant or a tool that an admin has taken away. */
function withinRightsOf(latest: AgentSpec, old: Document<AgentSpec>): Document<AgentSpec> {
  const tools = commonPatterns(old.tools, latest.tools);
  return { ...old, tools, sandbox: latest.sandbox, judge: latest.judge };
}

function outcomeOf(error: unknown, lease: Lease): Outcome | undefined {
  if (lease.held && lease.cancelled) return { status: 'cancelled' };
  if (lease.held && lease.signal.aborted) return { status: 'queued' };
  if (lease.held && !hasCode(error, 'unavailable')) return { status: 'failed', error: toFailure(error) };
  log.warn({ err: error, run: lease.run.id }, 'let go of a run');
  return undefined;
}
