import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import {
  describeModel,
  type InputOf,
  listCatalogue,
  type ModelSpec,
  qualifyModel,
  type Reply,
} from '@tenon/contracts';
import { toModelInfo } from './catalogue.ts';
import { Catalogues } from './catalogues.ts';

const kindOfField: Record<string, ModelSpec['kind']> = {
  'models.default': 'chat',
  'models.fast': 'chat',
  'models.judge': 'chat',
  'models.embedding': 'embedding',
};

@Controller()
export class CatalogueController {
  constructor(private readonly catalogues: Catalogues) {}

  @Handle(listCatalogue)
  async list({ tenant, config_version }: InputOf<typeof listCatalogue>): Reply<typeof listCatalogue> {
    return (await this.catalogues.at(tenant, config_version)).entries.map(toModelInfo);
  }

  @Handle(describeModel)
  async describe(request: InputOf<typeof describeModel>): Reply<typeof describeModel> {
    const entry = (await this.catalogues.at(request.tenant, request.config_version)).chatModel(request);
    // An operator's model cannot name one of a tenant's servers.
    return { ...toModelInfo(entry), search_mcp: entry.offered ? undefined : entry.spec.search_mcp };
  }

  @Handle(qualifyModel)
  async qualify({ tenant, model, field }: InputOf<typeof qualifyModel>): Reply<typeof qualifyModel> {
    return (await this.catalogues.at(tenant)).qualify(model, field, kindOfField[field]);
  }
}
