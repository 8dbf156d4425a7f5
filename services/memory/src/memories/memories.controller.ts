import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import {
  addMemories,
  deleteMemory,
  getMemory,
  type InputOf,
  listMemories,
  type Reply,
  saveMemory,
  updateMemory,
} from '@tenon/contracts';
import { ConfigsStore } from '@tenon/tenancy';
import { entityKey } from '../graph/distillation.ts';
import { MemoriesService } from './memories.service.ts';
import { MemoriesStore } from './memories.store.ts';
import { toMemory } from './memory-row.ts';
import { listedFor } from './scopes.ts';

@Controller()
export class MemoriesController {
  constructor(
    private readonly service: MemoriesService,
    private readonly store: MemoriesStore,
    private readonly configs: ConfigsStore,
  ) {}

  @Handle(addMemories)
  async add({ caller, body }: InputOf<typeof addMemories>): Reply<typeof addMemories> {
    return { data: (await this.service.add(caller, body.items, 'note')).map(({ id }) => ({ id })) };
  }

  @Handle(saveMemory)
  save(request: InputOf<typeof saveMemory>): Reply<typeof saveMemory> {
    return this.service.save(request);
  }

  @Handle(listMemories)
  async list({ caller, query }: InputOf<typeof listMemories>): Reply<typeof listMemories> {
    const scope = listedFor(caller, await this.configs.latest(caller.tenant), query);
    return this.store.list(scope, { ...query, entity: query.entity && entityKey(query.entity) });
  }

  @Handle(getMemory)
  async get({ caller, params }: InputOf<typeof getMemory>): Reply<typeof getMemory> {
    return toMemory(await this.service.get(caller, params.id));
  }

  @Handle(updateMemory)
  update(request: InputOf<typeof updateMemory>): Reply<typeof updateMemory> {
    return this.service.update(request);
  }

  @Handle(deleteMemory)
  delete({ caller, params }: InputOf<typeof deleteMemory>): Reply<typeof deleteMemory> {
    return this.service.delete(caller, params.id);
  }
}
