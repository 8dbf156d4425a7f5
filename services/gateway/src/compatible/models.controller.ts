import { Controller } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import {
  agentPrefix,
  agents,
  type Caller,
  getModel,
  type InputOf,
  listCatalogue,
  type ListedModel,
  listModels,
  type ModelInfo,
  notFound,
  type Reply,
} from '@tenon/contracts';
import { ConfigsStore } from '@tenon/tenancy';
import { Respond } from '../http/respond.ts';
import { eitherError } from './errors.ts';

type Entry = Pick<
  ModelInfo,
  'ref' | 'provider' | 'updated_at' | 'aliases' | 'context' | 'max_output_tokens'
> &
  Pick<ListedModel, 'kind'>;

@Controller()
export class ModelsController {
  constructor(
    private readonly configs: ConfigsStore,
    private readonly bus: Bus,
  ) {}

  @Respond(listModels, eitherError)
  async list({ caller }: InputOf<typeof listModels>): Reply<typeof listModels> {
    const data = await this.all(caller);
    return {
      object: 'list',
      data,
      has_more: false,
      first_id: data[0]?.id ?? null,
      last_id: data.at(-1)?.id ?? null,
    };
  }

  @Respond(getModel, eitherError)
  async get({ caller, params: { id } }: InputOf<typeof getModel>): Reply<typeof getModel> {
    const all = await this.all(caller);
    return (
      all.find((model) => model.id === id) ??
      all.find(({ aliases }) => aliases.includes(id)) ??
      notFound('model', id)
    );
  }

  private async all({ tenant }: Caller): Promise<ListedModel[]> {
    const config = await this.configs.latest(tenant);
    const models = await this.bus.call(listCatalogue, { tenant, config_version: config.version });
    const runs = Array.from(config.all(agents).values(), ({ name, updated_at }): Entry => ({
      ref: agentPrefix + name,
      provider: 'tenon',
      kind: 'agent',
      aliases: [],
      updated_at,
    }));
    return [...models, ...runs].map(toListed);
  }
}

function toListed({
  ref,
  provider,
  kind,
  aliases,
  updated_at,
  context,
  max_output_tokens,
}: Entry): ListedModel {
  return {
    id: ref,
    object: 'model',
    created: Math.floor(Date.parse(updated_at) / 1000),
    owned_by: provider,
    type: 'model',
    display_name: ref,
    created_at: updated_at,
    max_input_tokens: context ?? null,
    max_tokens: max_output_tokens ?? null,
    kind,
    aliases,
  };
}
