import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import {
  newId,
  notFound,
  type Occurrence,
  type Schedule,
  type ScheduleEdit,
  ScheduleSpec,
  ScheduleState,
  TenonError,
  type Upserted,
  validate,
} from '@tenon/contracts';
import { Environment } from '@tenon/runtime';
import { ConfigsStore, type TenantConfig } from '@tenon/tenancy';
import { z } from 'zod';
import { Agenda } from '../agenda/agenda.ts';
import { newLaunch } from '../launches/launch.ts';
import { LaunchesStore } from '../launches/launches.store.ts';
import { checkDeliver, checkTarget, sealDeliver } from '../launches/targets.ts';
import { completeInput } from '../workflows/workflow-runs.ts';
import { draftOccurrence, type OccurrenceFacts, type ScheduleRow, toOccurrence } from './schedule-row.ts';
import { type ScheduleAddress, type ScheduleChange, SchedulesStore } from './schedules.store.ts';
import { checkInterval, firstAfter, sameTiming } from './timing.ts';

const ScheduleVariables = z.object({
  TENON_SCHEDULE_MIN_SECONDS: z.coerce.number().int().min(1).default(1),
  TENON_SCHEDULES_PER_TENANT: z.coerce.number().int().min(0).default(100_000),
});

@Injectable()
export class SchedulesService {
  private readonly variables: z.infer<typeof ScheduleVariables>;

  constructor(
    environment: Environment,
    private readonly store: SchedulesStore,
    private readonly launches: LaunchesStore,
    private readonly configs: ConfigsStore,
    private readonly agenda: Agenda,
  ) {
    this.variables = environment.read(ScheduleVariables);
  }

  put(address: ScheduleAddress, body: ScheduleSpec): Promise<Upserted<Schedule>> {
    const fields = Object.entries(body).filter(([field]) => !(field in ScheduleState.shape));
    return this.write(address, () => Object.fromEntries(fields) as ScheduleSpec);
  }

  async setEnabled(address: ScheduleAddress, enabled: boolean): Promise<Schedule> {
    const { value } = await this.write(address, (spec) => ({
      ...(spec ?? notFound('schedule', address.name)),
      enabled,
    }));
    return value;
  }

  /** A change by an agent's tool. Making it twice is the same as making it once. */
  async edit(address: ScheduleAddress, { action, agent, changes }: ScheduleEdit): Promise<Schedule> {
    const { name } = address;
    const { value } = await this.write(address, (current) => {
      if (action === 'update' && !current) notFound('schedule', name);
      const retimed = changes.cron ?? changes.every ?? changes.at;
      const kept = retimed ? { ...current, cron: undefined, every: undefined, at: undefined } : current;
      const spec = validate(ScheduleSpec, { ...(kept ?? { agent }), ...changes }, 'input');
      if (!current || isDeepStrictEqual(plain(spec), current)) return spec;
      if (action === 'create')
        throw new TenonError(
          'conflict',
          `name: there is a schedule "${name}". Update it, or choose another name.`,
        );
      const onlyPauses = isDeepStrictEqual(changes, { enabled: false });
      if (onlyPauses || (!current.workflow && (current.agent ?? 'default') === agent)) return spec;
      throw new TenonError(
        'forbidden',
        `The schedule "${name}" does not run this agent, which can only pause it.`,
      );
    });
    return value;
  }

  async runNow(address: ScheduleAddress, idempotencyKey: string = newId('now')): Promise<Occurrence> {
    const { tenant } = address.caller;
    const draft = draftOccurrence(await this.store.get(address), Date.now(), idempotencyKey);
    const row = await this.launches.add<OccurrenceFacts>(
      tenant,
      newLaunch({ ...draft, refuse_when_full: true }),
    );
    this.agenda.wake({ tenant, kind: 'launches' });
    return toOccurrence(row);
  }

  private async write(
    address: ScheduleAddress,
    specOf: (current: ScheduleSpec | undefined) => ScheduleSpec,
  ): Promise<Upserted<Schedule>> {
    const config = await this.configs.latest(address.caller.tenant);
    const most = config.tenant.limits.schedules ?? this.variables.TENON_SCHEDULES_PER_TENANT;
    return this.store.write(address, most, (current) =>
      this.change(address, config, current, specOf(current?.spec)),
    );
  }

  private change(
    { caller, owner }: ScheduleAddress,
    config: TenantConfig,
    current: ScheduleRow | undefined,
    asked: ScheduleSpec,
  ): ScheduleChange | undefined {
    const spec = plain({
      ...asked,
      timezone: asked.timezone ?? config.settings.timezone,
      deliver: sealDeliver(config, owner, asked.deliver, current?.spec.deliver),
    });
    if (current && isDeepStrictEqual(spec, current.spec)) return undefined;
    // Pausing checks nothing, so that a schedule whose agent is gone can be paused too.
    if (current && isDeepStrictEqual(spec, { ...current.spec, enabled: false }))
      return { spec, actor: current.actor, next_at: null, failures: current.failures, paused_reason: null };

    const now = Date.now();
    checkTarget(config, spec);
    checkDeliver(config, owner, spec.deliver);
    if (spec.workflow) completeInput(config, spec.workflow, typeof spec.input === 'object' ? spec.input : {});
    checkInterval(
      spec,
      now,
      config.tenant.limits.schedule_min_seconds ?? this.variables.TENON_SCHEDULE_MIN_SECONDS,
    );
    // A change that leaves the timing alone keeps the instant that is waited for, even if that is due.
    const keepsTime = current?.spec.enabled && sameTiming(spec, current.spec);
    const next_at = keepsTime ? current.next_at : new Date(firstAfter(spec, now));
    return {
      spec,
      // Whoever changes a group's schedule answers for it: nobody can have their words run as someone else.
      actor: { user: owner === 'tenant' ? null : caller.user, key: caller.key },
      next_at: spec.enabled ? next_at : null,
      failures: 0,
      paused_reason: null,
    };
  }
}

/** As it will be stored: without fields that are undefined. */
function plain(spec: ScheduleSpec): ScheduleSpec {
  return JSON.parse(JSON.stringify(spec)) as ScheduleSpec;
}
