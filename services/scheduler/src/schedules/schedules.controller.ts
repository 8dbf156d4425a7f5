import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import {
  type Caller,
  checkScope,
  deleteSchedule,
  editSchedule,
  getSchedule,
  type InputOf,
  listOccurrences,
  listSchedules,
  type Owner,
  ownerOf,
  pauseSchedule,
  previewSchedule,
  putSchedule,
  type Reply,
  resumeSchedule,
  runSchedule,
  type ScheduleEdit,
  type ScheduleScope,
  TenonError,
} from '@tenon/contracts';
import { ConfigsStore } from '@tenon/tenancy';
import { LaunchesStore } from '../launches/launches.store.ts';
import { toOccurrence, toSchedule } from './schedule-row.ts';
import { SchedulesService } from './schedules.service.ts';
import { type ScheduleAddress, SchedulesStore } from './schedules.store.ts';
import { describeCron, firstAfter, instantsFrom } from './timing.ts';

@Controller()
export class SchedulesController {
  constructor(
    private readonly schedules: SchedulesService,
    private readonly store: SchedulesStore,
    private readonly launches: LaunchesStore,
    private readonly configs: ConfigsStore,
  ) {}

  @Handle(putSchedule)
  put(request: InputOf<typeof putSchedule>): Reply<typeof putSchedule> {
    return this.schedules.put(addressOf(request), request.body);
  }

  @Handle(editSchedule)
  edit(request: ScheduleEdit): Reply<typeof editSchedule> {
    return this.schedules.edit(addressOf(request), request);
  }

  @Handle(getSchedule)
  async get(request: InputOf<typeof getSchedule>): Reply<typeof getSchedule> {
    return toSchedule(await this.store.get(addressOf(request)));
  }

  @Handle(listSchedules)
  list({ caller, query }: InputOf<typeof listSchedules>): Reply<typeof listSchedules> {
    return this.store.list(caller, ownerIn(caller, query), query);
  }

  @Handle(deleteSchedule)
  delete(request: InputOf<typeof deleteSchedule>): Reply<typeof deleteSchedule> {
    return this.store.delete(addressOf(request));
  }

  @Handle(pauseSchedule)
  pause(request: InputOf<typeof pauseSchedule>): Reply<typeof pauseSchedule> {
    return this.schedules.setEnabled(addressOf(request), false);
  }

  @Handle(resumeSchedule)
  resume(request: InputOf<typeof resumeSchedule>): Reply<typeof resumeSchedule> {
    return this.schedules.setEnabled(addressOf(request), true);
  }

  @Handle(runSchedule)
  run(request: InputOf<typeof runSchedule>): Reply<typeof runSchedule> {
    return this.schedules.runNow(addressOf(request), request.idempotencyKey);
  }

  @Handle(listOccurrences)
  async occurrences(request: InputOf<typeof listOccurrences>): Reply<typeof listOccurrences> {
    const { caller, query } = request;
    const { id, owner } = await this.store.get(addressOf(request));
    const scope = { tenant: caller.tenant, owners: [owner] };
    return this.launches.list(scope, { source: id, status: query.status }, query, toOccurrence);
  }

  @Handle(previewSchedule)
  async preview({ caller, body }: InputOf<typeof previewSchedule>): Reply<typeof previewSchedule> {
    const timezone = body.timezone ?? (await this.configs.latest(caller.tenant)).settings.timezone;
    const timing = { ...body, timezone };
    const first = firstAfter(timing, body.after ? Date.parse(body.after) : Date.now());
    const times = instantsFrom(timing, first, body.count).map((instant) => new Date(instant).toISOString());
    return { times, description: describeCron(timing) };
  }
}

function addressOf(
  request: Pick<ScheduleEdit, 'caller' | 'params' | 'query'> & { ifMatch?: string },
): ScheduleAddress {
  const { caller, params, query, ifMatch } = request;
  return { caller, owner: ownerIn(caller, query), name: params.name, ifMatch };
}

/** The team's schedules run as the tenant itself, so a user neither sets nor sees them. */
function ownerIn(caller: Caller, { scope, group }: ScheduleScope): Owner {
  checkScope(caller, { scope, group });
  if (scope !== 'team') return ownerOf(caller, group);
  if (caller.user === null || caller.role === 'admin') return 'tenant';
  throw new TenonError(
    'forbidden',
    'scope: the team’s schedules take an admin, or a key that acts for no user.',
  );
}
