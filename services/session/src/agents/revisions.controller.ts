import { Controller } from '@nestjs/common';
import { Bus, Handle } from '@tenon/bus';
import {
  agents,
  type AgentSpec,
  compareAgentRevisions,
  type Document,
  getAgentRevision,
  type InputOf,
  listAgentRevisions,
  qualifyModel,
  type Reply,
  rollBackAgent,
  TenonError,
} from '@tenon/contracts';
import { ConfigsStore, DocumentsStore, withoutStamp } from '@tenon/tenancy';
import { changesBetween } from './revision-changes.ts';
import { RevisionsStore } from './revisions.store.ts';

@Controller()
export class RevisionsController {
  constructor(
    private readonly revisions: RevisionsStore,
    private readonly documents: DocumentsStore,
    private readonly configs: ConfigsStore,
    private readonly bus: Bus,
  ) {}

  @Handle(listAgentRevisions)
  list({ caller, params, query }: InputOf<typeof listAgentRevisions>): Reply<typeof listAgentRevisions> {
    return this.revisions.list(caller.tenant, params.name, query);
  }

  @Handle(getAgentRevision)
  get({ caller, params }: InputOf<typeof getAgentRevision>): Reply<typeof getAgentRevision> {
    return this.at(caller.tenant, params.name, params.revision);
  }

  @Handle(compareAgentRevisions)
  async compare({
    caller: { tenant },
    params: { name },
    query,
  }: InputOf<typeof compareAgentRevisions>): Reply<typeof compareAgentRevisions> {
    const to = await this.at(tenant, name, query.to ?? (await this.newest(tenant, name)));
    const from = await this.at(tenant, name, query.from ?? Math.max(to.revision - 1, 1));
    return {
      from: from.revision,
      to: to.revision,
      changes: changesBetween(withoutStamp(from), withoutStamp(to)),
    };
  }

  /** A rollback is made in a hurry, so one whose model or secrets are gone is refused here and not at its first run. */
  @Handle(rollBackAgent)
  async rollBack(request: InputOf<typeof rollBackAgent>): Reply<typeof rollBackAgent> {
    const [{ tenant }, { name }] = [request.caller, request.params];
    const revision = request.body.revision ?? (await this.newest(tenant, name)) - 1;
    if (revision === 0) throw new TenonError('conflict', `The agent "${name}" has only one revision.`);
    const old = await this.at(tenant, name, revision);
    if (old.model) await this.bus.call(qualifyModel, { tenant, model: old.model, field: 'model' });
    (await this.configs.latest(tenant)).reveal(agents, old);
    return (await this.documents.put(agents, request, old)).value;
  }

  private async newest(tenant: string, name: string): Promise<number> {
    return (await this.revisions.list(tenant, name, { limit: 1 })).data[0]?.revision ?? 1;
  }

  private async at(tenant: string, name: string, revision: number): Promise<Document<AgentSpec>> {
    const found = await this.documents.find(agents, tenant, name, revision);
    if (found) return found;
    throw new TenonError('not_found', `The agent "${name}" has no revision ${revision}.`);
  }
}
