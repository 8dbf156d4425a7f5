import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import { listModelCalls, type ModelCallsQuery, type Reply } from '@tenon/contracts';
import { ModelCallsStore } from './model-calls.store.ts';

@Controller()
export class ModelCallsController {
  constructor(private readonly store: ModelCallsStore) {}

  @Handle(listModelCalls)
  list(query: ModelCallsQuery): Reply<typeof listModelCalls> {
    return this.store.list(query);
  }
}
