import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import { type InputOf, type Reply, scopeOf, searchSessions } from '@tenon/contracts';
import { SearchStore } from './search.store.ts';

@Controller()
export class SearchController {
  constructor(private readonly store: SearchStore) {}

  @Handle(searchSessions)
  search({ caller, query }: InputOf<typeof searchSessions>): Reply<typeof searchSessions> {
    return this.store.find(scopeOf(caller), query);
  }
}
