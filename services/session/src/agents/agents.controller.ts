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
}
