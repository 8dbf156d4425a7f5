import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import { hasCode, launchRun, type Run, type RunLaunch } from '@tenon/contracts';
import { RunsService } from '../runs/runs.service.ts';
import { SessionsService } from '../sessions/sessions.service.ts';

@Controller()
export class LaunchedRunsController {
  constructor(
    private readonly sessions: SessionsService,
    private readonly runs: RunsService,
  ) {}

  @Handle(launchRun)
  async launch({ session, ...request }: RunLaunch): Promise<Run> {
    await this.sessions
      .create(request.caller, { ...session, messages: [] }, request.session_id)
      // It is there already: from an earlier attempt, or because it is a session that continues.
      .catch((error: unknown) => hasCode(error, 'conflict') || Promise.reject(error));
    return (await this.runs.accept(request)).run;
  }
}
