import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import { type InputOf, recallMemories, type Reply, searchMemories } from '@tenon/contracts';
import { ConfigsStore } from '@tenon/tenancy';
import { readableBy, readableInSession } from '../memories/scopes.ts';
import { SearchService } from './search.service.ts';

@Controller()
export class SearchController {
  constructor(
    private readonly service: SearchService,
    private readonly configs: ConfigsStore,
  ) {}

  @Handle(searchMemories)
  async search({ caller, body }: InputOf<typeof searchMemories>): Reply<typeof searchMemories> {
    const config = await this.configs.latest(caller.tenant);
    return this.service.search({ caller, config, scope: readableBy(caller, config, body) }, body);
  }

  /** By the latest settings, not the run's: closing team memory takes effect at once. */
  @Handle(recallMemories)
  async recall({ caller, owner, ...query }: InputOf<typeof recallMemories>): Reply<typeof recallMemories> {
    const config = await this.configs.latest(caller.tenant);
    return this.service.search({ caller, config, scope: readableInSession(owner, config) }, query);
  }
}
