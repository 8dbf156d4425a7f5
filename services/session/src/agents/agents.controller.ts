import { Controller } from '@nestjs/common';
import { Bus, Handle } from '@tenon/bus';
import { agents, type InputOf, qualifyModel, type Reply } from '@tenon/contracts';
import { DocumentsStore } from '@tenon/tenancy';
import { JsonSchemas } from '../structured/json-schemas.ts';

@Controller()
export class AgentsController {
  constructor(
    private readonly documents: DocumentsStore,
    private readonly schemas: JsonSchemas,
    private readonly bus: Bus,
  ) {}

  @Handle(agents.put)
  async put(request: InputOf<typeof agents.put>): Reply<typeof agents.put> {
    const { caller, body } = request;
    if (body.output_schema)
      await this.schemas.assertUsable(caller.tenant, body.output_schema, 'output_schema');
    const model =
      body.model &&
      (await this.bus.call(qualifyModel, { tenant: caller.tenant, model: body.model, field: 'model' }));
    return this.documents.put(agents, request, { ...body, model });
  }
}
