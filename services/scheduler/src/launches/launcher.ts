import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Bus } from '@tenon/bus';
import { type Failure, taskEndings } from '@tenon/contracts';
import { log, repeat, toFailure } from '@tenon/runtime';
import { ConfigsStore, type TenantConfig } from '@tenon/tenancy';
import { Agenda } from '../agenda/agenda.ts';
import { archiveMemories } from '../schedules/memory-archive.ts';
import { SchedulesStore } from '../schedules/schedules.store.ts';
import { TaskDriver } from '../tasks/task-driver.ts';
import { WorkflowDriver } from '../workflows/workflow-driver.ts';
import { type ClaimedLaunch, type Ending, isEnding, type Progress } from './launch.ts';
import { LaunchesStore, type Release } from './launches.store.ts';
import { tellResult } from './results.ts';
import { refusalOf } from './rights.ts';
import { RunFollower } from './run-follower.ts';

const batch = 32;
const retryMs = 2000;
const passing: Failure['code'][] = ['unavailable', 'rate_limited', 'internal'];

const pastDeadline = { code: 'deadline_exceeded', message: 'It had not ended by its deadline.' };

/** Takes each due launch one step further: starts it, stops it, or records how it ended. */
@Injectable()
export class Launcher implements OnModuleInit {
  constructor(
    private readonly agenda: Agenda,
    private readonly store: LaunchesStore,
    private readonly schedules: SchedulesStore,
    private readonly configs: ConfigsStore,
    private readonly runs: RunFollower,
    private readonly workflows: WorkflowDriver,
    private readonly tasks: TaskDriver,
    private readonly bus: Bus,
  ) {}

  onModuleInit(): void {
    this.agenda.on('launches', (tenant) => this.turn(tenant));
  }

  private async turn(tenant: string): Promise<boolean> {
    const { launches, config_version, now } = await this.store.claim(tenant, batch);
    if (launches.length === 0) return false;
    const config = await this.configs.at(tenant, config_version ?? 0);
    const looks = launches.map(async (launch) => {
      const look = this.look(launch, config, Date.parse(now)).catch((err: unknown) => leave(launch, err));
      if (launch.plan.work.type !== 'memory_archive') return look;
      this.holdDuring(launch, look).catch((err: unknown) => leave(launch, err));
      return undefined;
    });
    const releases = (await Promise.all(looks)).filter((release) => release !== undefined);
    if (releases.length > 0) await this.store.release(tenant, releases);
    // What ends may free its lane or wake its parent, and a workflow or a task adds steps.
    const addsSteps = launches.some(({ workflow, kind }) => workflow || kind === 'coding_task');
    return launches.length === batch || releases.length < launches.length || addsSteps;
  }

  /** For work that takes minutes: the turn goes on without it, and its lease is kept alive. */
  private async holdDuring(launch: ClaimedLaunch, look: Promise<Release | undefined>): Promise<void> {
    const { tenant_id, id, claims } = launch;
    const stopRenewing = repeat('renewing a launch', retryMs, () =>
      this.store.release(tenant_id, [
        { id, claims, status: 'running', due_at: new Date(Date.now() + 5 * retryMs) },
      ]),
    );
    const release = await look.finally(stopRenewing);
    if (release) await this.store.release(tenant_id, [release]);
  }

  private async look(launch: ClaimedLaunch, config: TenantConfig, now: number): Promise<Release | undefined> {
    const deadline = Date.parse(launch.started_at) + launch.plan.deadline_ms;
    const late = now >= deadline;
    const stop = late || launch.cancel_requested;
    const state = await this.advance(launch, config, stop).catch((error: unknown) =>
      setBack(launch, error, late),
    );

    if (!isEnding(state)) {
      const { status, run_id = launch.run_id, again_ms = stop ? retryMs : deadline - now } = state;
      return { id: launch.id, claims: launch.claims, status, run_id, due_at: new Date(now + again_ms) };
    }
    const timedOut = state.status === 'cancelled' && late && !launch.cancel_requested;
    const ending: Ending = timedOut ? { ...state, status: 'failed', error: pastDeadline } : state;
    if (launch.kind === 'occurrence') await this.schedules.endOccurrence(launch, ending, tellResult);
    else await this.store.end(launch, ending, tellResult);
    if (launch.kind === 'coding_task')
      this.bus.publish(taskEndings, { tenant: launch.tenant_id, id: launch.id });
    if (launch.plan.deliver) this.agenda.wake({ tenant: launch.tenant_id, kind: 'deliveries' });
    return undefined;
  }

  private async advance(
    launch: ClaimedLaunch,
    config: TenantConfig,
    stop: boolean,
  ): Promise<Ending | Progress> {
    // From the second claim on, a run may exist that was never recorded, and only starting it again finds it.
    if (stop && launch.claims === 1) return { status: 'cancelled' };
    const refusal = launch.status === 'pending' ? refusalOf(launch, config) : undefined;
    if (refusal) return refusal;

    const { work } = launch.plan;
    switch (work.type) {
      case 'agent':
      case 'tool':
        return this.runs.advance(launch, work, stop);
      case 'workflow':
        return this.workflows.advance(launch, work, config, stop);
      case 'task':
        return this.tasks.advance(launch, work, stop);
      case 'memory_archive':
        return stop ? { status: 'cancelled' } : archiveMemories(this.bus, launch, config);
      case 'nothing':
        return { status: 'skipped' };
    }
  }
}

function leave({ id }: ClaimedLaunch, err: unknown): undefined {
  log.warn({ err, launch: id }, 'left a launch until its lease runs out');
  return undefined;
}

/** An outage is waited out: until the deadline, or for as long as it takes if something has started. */
function setBack({ status }: ClaimedLaunch, error: unknown, late: boolean): Ending | Progress {
  const { code, message } = toFailure(error);
  if (!passing.includes(code) || (late && (status === 'pending' || code === 'internal')))
    return { status: 'failed', error: { code, message } };
  return { status: status as Progress['status'], again_ms: retryMs };
}
