import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import { getMemoryStatus, type InputOf, type Reply } from '@tenon/contracts';
import { ConfigsStore } from '@tenon/tenancy';
import { readableBy } from '../memories/scopes.ts';
import { EmbeddingsStore } from './embeddings.store.ts';

@Controller()
export class StatusController {
  constructor(
    private readonly store: EmbeddingsStore,
    private readonly configs: ConfigsStore,
  ) {}

  @Handle(getMemoryStatus)
  async status({ caller }: InputOf<typeof getMemoryStatus>): Reply<typeof getMemoryStatus> {
    return { data: await this.store.status(readableBy(caller, await this.configs.latest(caller.tenant))) };
  }
}
