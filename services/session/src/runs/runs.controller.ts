import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import {
  type AcceptedRun,
  acceptRun,
  cancelRun,
  getRun,
  type InputOf,
  listRuns,
  type Reply,
  type RunRequest,
  scopeOf,
} from '@tenon/contracts';
import { RunsService } from './runs.service.ts';
import { RunsStore } from './runs.store.ts';

@Controller()
export class RunsController {
  constructor(
    private readonly runs: RunsService,
    private readonly store: RunsStore,
  ) {}

  @Handle(acceptRun)
  accept(request: RunRequest): Promise<AcceptedRun> {
    return this.runs.accept(request);
  }

  @Handle(getRun)
  get({ caller, params }: InputOf<typeof getRun>): Reply<typeof getRun> {
    return this.store.get(scopeOf(caller), params.id);
  }

  @Handle(listRuns)
  list({ caller, params, query }: InputOf<typeof listRuns>): Reply<typeof listRuns> {
    return this.store.list(scopeOf(caller), params.id, query);
  }

  @Handle(cancelRun)
  cancel({ caller, params }: InputOf<typeof cancelRun>): Reply<typeof cancelRun> {
    return this.runs.cancel(scopeOf(caller), params.id);
  }
}
