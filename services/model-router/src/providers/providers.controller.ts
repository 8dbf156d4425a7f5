import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import { type InputOf, type Reply, providers, TenonError } from '@tenon/contracts';
import { DocumentsStore } from '@tenon/tenancy';
import { Catalogues } from './catalogues.ts';
import { checkProvider } from './provider-rules.ts';

@Controller()
export class ProvidersController {
  constructor(
    private readonly documents: DocumentsStore,
    private readonly catalogues: Catalogues,
  ) {}

  @Handle(providers.put)
  async put(request: InputOf<typeof providers.put>): Reply<typeof providers.put> {
    const { name } = request.params;
    checkProvider(name, request.body);
    if ((await this.catalogues.at(request.caller.tenant)).isOffered(name))
      throw new TenonError(
        'conflict',
        `name: "${name}" is a provider of the operator's. Choose another name.`,
      );
    return this.documents.put(providers, request, request.body);
  }
}
