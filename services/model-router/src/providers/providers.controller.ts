import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import { type InputOf, type Reply, providers, qualifyModel } from '@tenon/contracts';
import { ConfigsStore, DocumentsStore } from '@tenon/tenancy';
import { findModel } from './catalogue.ts';

@Controller()
export class ProvidersController {
  constructor(
    private readonly documents: DocumentsStore,
    private readonly configs: ConfigsStore,
  ) {}

  @Handle(providers.put)
  put(request: InputOf<typeof providers.put>): Reply<typeof providers.put> {
    return this.documents.put(providers, request, request.body);
  }

  @Handle(providers.get)
  get({ caller, params }: InputOf<typeof providers.get>): Reply<typeof providers.get> {
    return this.documents.get(providers, caller.tenant, params.name);
  }

  @Handle(providers.list)
  list({ caller, query }: InputOf<typeof providers.list>): Reply<typeof providers.list> {
    return this.documents.list(providers, caller.tenant, query);
  }

  @Handle(providers.delete)
  delete(request: InputOf<typeof providers.delete>): Reply<typeof providers.delete> {
    return this.documents.delete(providers, request);
  }

  @Handle(qualifyModel)
  async qualify({ tenant, model, field }: InputOf<typeof qualifyModel>): Reply<typeof qualifyModel> {
    return findModel(await this.configs.latest(tenant), model, field).ref;
  }
}
