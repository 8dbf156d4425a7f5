import { Controller } from '@nestjs/common';
import { Bus, Handle } from '@tenon/bus';
import { agents, type InputOf, qualifyModel, type Reply } from '@tenon/contracts';
import { DocumentsStore } from '@tenon/tenancy';

@Controller()
export class AgentsController {
  constructor(
    private readonly documents: DocumentsStore,
    private readonly bus: Bus,
  ) {}

  @Handle(agents.put)
  async put(request: InputOf<typeof agents.put>): Reply<typeof agents.put> {
    const { caller, body } = request;
    const model =
      body.model &&
      (await this.bus.call(qualifyModel, { tenant: caller.tenant, model: body.model, field: 'model' }));
    return this.documents.put(agents, request, { ...body, model });
  }

  @Handle(agents.get)
  get({ caller, params }: InputOf<typeof agents.get>): Reply<typeof agents.get> {
    return this.documents.get(agents, caller.tenant, params.name);
  }

  @Handle(agents.list)
  list({ caller, query }: InputOf<typeof agents.list>): Reply<typeof agents.list> {
    return this.documents.list(agents, caller.tenant, query);
  }

  @Handle(agents.delete)
  delete(request: InputOf<typeof agents.delete>): Reply<typeof agents.delete> {
    return this.documents.delete(agents, request);
  }
}
