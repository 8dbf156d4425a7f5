import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import { hasCode, launchRun, type Run, type RunLaunch } from '@tenon/contracts';
import { Feed } from '../runs/feed.ts';
import { RunsService } from '../runs/runs.service.ts';
import { SessionsService } from '../sessions/sessions.service.ts';

/**
 * Schedules fall due in bursts, on the hour. Their runs are stored first and then started in turn by the workers,
 * since a run that started at once would slow the storing of all those behind it.
 */
@Controller()
export class LaunchedRunsController {
  private storing = 0;

  constructor(
    private readonly sessions: SessionsService,
    private readonly runs: RunsService,
    private readonly feed: Feed,
  ) {}

  @Handle(launchRun)
  async launch({ session, ...request }: RunLaunch): Promise<Run> {
    this.storing++;
    try {
      await this.sessions
        .create(request.caller, { ...session, messages: [] }, request.session_id)
        // It is there already: from an earlier attempt, or because it is a session that continues.
        .catch((error: unknown) => hasCode(error, 'conflict') || Promise.reject(error));
      return (await this.runs.accept(request, { queueOnly: true })).run;
    } finally {
      // During a long burst, the workers' own sweep starts runs.
      if (--this.storing === 0) this.feed.wakeWorkers();
    }
  }
}
