import { Injectable } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { cancelRun, describeOwner, getRun, hasCode, hasEnded, launchRun, type Run } from '@tenon/contracts';
import type { ClaimedLaunch, Ending, Progress, Work } from './launch.ts';
import { callerOf } from './rights.ts';

type RunWork = Extract<Work, { agent: string }>;

/** Starts a launch's run, or finds out how it stands. */
@Injectable()
export class RunFollower {
  constructor(private readonly bus: Bus) {}

  async advance(launch: ClaimedLaunch, work: RunWork, stop: boolean): Promise<Ending | Progress> {
    const run = launch.run_id ? await this.read(launch, launch.run_id) : await this.start(launch, work);
    if (!run)
      return { status: 'cancelled', error: { code: 'not_found', message: 'Its session was deleted.' } };
    if (!stop || hasEnded(run)) return stateOf(run);
    const request = { caller: callerOf(launch), params: { id: run.id }, query: undefined, body: undefined };
    return stateOf(await this.bus.call(cancelRun, request));
  }

  /** After a crash between the start and its record, the same session id and key find the same run. */
  private start(launch: ClaimedLaunch, work: RunWork): Promise<Run> {
    const { title, workspace, facts, options, depth = 0 } = launch.plan;
    return this.bus.call(launchRun, {
      caller: callerOf(launch),
      session_id: launch.session_id ?? '',
      session: {
        agent: work.agent,
        group: describeOwner(launch.owner).group ?? undefined,
        title,
        workspace,
        metadata: facts,
      },
      work:
        work.type === 'tool'
          ? { tool: work.tool, input: work.input }
          : { input: work.input, when_busy: 'queue' },
      options: { ...options, launch: { id: launch.id, depth } },
      idempotencyKey: launch.id,
    });
  }

  private read(launch: ClaimedLaunch, id: string): Promise<Run | undefined> {
    return this.bus
      .call(getRun, { caller: callerOf(launch), params: { id }, query: { wait: 0 }, body: undefined })
      .catch((error: unknown) => (hasCode(error, 'not_found') ? undefined : Promise.reject(error)));
  }
}

function stateOf({ id: run_id, status, output, error }: Run): Ending | Progress {
  if (status === 'queued' || status === 'running') return { status: 'running', run_id };
  if (status === 'waiting') return { status, run_id };
  return { status, run_id, output, error: error && { code: error.code, message: error.message } };
}
