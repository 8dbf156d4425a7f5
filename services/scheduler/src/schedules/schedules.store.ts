import { Injectable } from '@nestjs/common';
import { audit } from '@tenon/audit';
import {
  type Caller,
  newId,
  notFound,
  type Owner,
  type Page,
  type PageQuery,
  type Schedule,
  type Scope,
  TenonError,
  toPage,
  type Upserted,
} from '@tenon/contracts';
import { acrossOwners, callIn, Database, pageOf, type Prisma, type Transaction } from '@tenon/database';
import { lockRevision } from '@tenon/tenancy';
import type { Ending, LaunchRow, NewLaunch } from '../launches/launch.ts';
import { endLaunch, scopeOfLaunch } from '../launches/launches.store.ts';
import { tell } from '../launches/results.ts';
import { accessLost } from '../launches/rights.ts';
import { type ScheduleRow, toSchedule } from './schedule-row.ts';

/** One schedule, as a caller has named it. */
export interface ScheduleAddress {
  caller: Caller;
  owner: Owner;
  name: string;
  ifMatch?: string;
}

export type ScheduleChange = Pick<ScheduleRow, 'spec' | 'actor' | 'next_at' | 'failures' | 'paused_reason'>;

export interface Firing extends Pick<ScheduleRow, 'id' | 'revision'> {
  was: ScheduleRow['next_at'];
  next_at: Date | null;
  launches: NewLaunch[];
}

function scopeAt({ caller, owner }: Pick<ScheduleAddress, 'caller' | 'owner'>): Scope {
  return { tenant: caller.tenant, owners: [owner] };
}

@Injectable()
export class SchedulesStore {
  constructor(private readonly database: Database) {}

  /** Stores what `change` makes of the schedule, unless that is undefined. `most` limits the tenant's schedules. */
  write(
    address: ScheduleAddress,
    most: number,
    change: (current: ScheduleRow | undefined) => ScheduleChange | undefined,
  ): Promise<Upserted<Schedule>> {
    const { caller, owner, name } = address;
    return this.database.transaction(scopeAt(address), async (tx) => {
      const current = await lock(tx, address);
      const changed = change(current);
      if (!changed) return { created: false, value: toSchedule(current ?? notFound('schedule', name)) };
      if (!current && (await callIn<number>(tx, 'count_schedules')) >= most) {
        throw new TenonError(
          'conflict',
          `This tenant has reached its limit of ${most} schedules. Delete one first.`,
        );
      }

      const key = { tenant_id: caller.tenant, owner, name };
      const data = { ...changed, spec: changed.spec as Prisma.InputJsonObject, updated_at: new Date() };
      const row = await tx.schedule.upsert({
        where: { tenant_id_owner_name: key },
        create: { ...key, id: newId('sch'), ...data },
        update: { ...data, revision: { increment: 1 } },
      });
      if (!changed.spec.enabled) await skipQueued(tx, row);
      await audit(tx, caller, 'schedule.put', name, {
        owner,
        revision: row.revision,
        enabled: changed.spec.enabled,
      });
      return { created: !current, value: toSchedule(row as unknown as ScheduleRow) };
    });
  }

  async get(address: ScheduleAddress): Promise<ScheduleRow> {
    const { owner, name } = address;
    const row = await this.database.transaction(scopeAt(address), (tx) =>
      tx.schedule.findFirst({ where: { owner, name } }),
    );
    return (row as unknown as ScheduleRow | null) ?? notFound('schedule', name);
  }

  async list(caller: Caller, owner: Owner, page: PageQuery): Promise<Page<Schedule>> {
    const query = pageOf(page, 'name', 'asc');
    const rows = await this.database.transaction(scopeAt({ caller, owner }), (tx) =>
      tx.schedule.findMany({ ...query, where: { ...query.where, owner } }),
    );
    return toPage((rows as unknown as ScheduleRow[]).map(toSchedule), page.limit, ({ name }) => name);
  }

  /** An occurrence that has started is still followed to its end, so that its deadline holds. */
  delete(address: ScheduleAddress): Promise<void> {
    const { caller, owner, name } = address;
    return this.database.transaction(scopeAt(address), async (tx) => {
      const { id } = (await lock(tx, address)) ?? notFound('schedule', name);
      await tx.schedule.deleteMany({ where: { id } });
      await tx.launch.deleteMany({ where: { source: id, OR: [{ claims: 0 }, { ended_at: { not: null } }] } });
      await audit(tx, caller, 'schedule.delete', name, { owner });
    });
  }

  due(tenant: string, limit: number): Promise<{ now: string; schedules: ScheduleRow[] }> {
    return this.database.call(acrossOwners(tenant), 'due_schedules', { limit });
  }

  fire(tenant: string, firings: Firing[]): Promise<number> {
    return this.database.call(acrossOwners(tenant), 'fire_schedules', { firings });
  }

  /** Ends an occurrence, counts it if it failed, and pauses a schedule that keeps failing. */
  endOccurrence(
    launch: LaunchRow,
    ending: Ending,
    tellResult: (tx: Transaction, ended: LaunchRow) => Promise<void>,
  ): Promise<void> {
    const where = { id: launch.source };
    return this.database.transaction(scopeOfLaunch(launch), async (tx) => {
      const [schedule] = await tx.$queryRaw<
        ScheduleRow[]
      >`select * from schedules where id = ${where.id} for no key update`;
      const ended = await endLaunch(tx, launch, ending);
      if (!ended) return;
      await tellResult(tx, ended);
      if (!schedule) return;
      const failures =
        { completed: 0, failed: schedule.failures + 1 }[ending.status as string] ?? schedule.failures;
      if (failures === schedule.failures) return;
      await tx.schedule.updateMany({ where, data: { failures } });

      const paused_reason = reasonToPause(schedule, failures, ending);
      if (!paused_reason) return;
      const spec = { ...schedule.spec, enabled: false } as Prisma.InputJsonObject;
      await tx.schedule.updateMany({
        where,
        data: { spec, paused_reason, next_at: null, revision: { increment: 1 }, updated_at: new Date() },
      });
      await skipQueued(tx, schedule);
      await tell(tx, ended, 'schedule.paused', { schedule: schedule.name, reason: paused_reason, failures });
    });
  }
}

function reasonToPause({ spec }: ScheduleRow, failures: number, { error }: Ending): string | undefined {
  if (!spec.enabled || !error) return undefined;
  if (error.code === accessLost) return error.message;
  if (spec.max_failures === 0 || failures < spec.max_failures) return undefined;
  return `Failures in a row: ${failures}. The last: ${error.message}`;
}

/** Takes the tenant's lock too, so that its limit holds when schedules are created at once. */
async function lock(
  tx: Transaction,
  { owner, name, ifMatch }: ScheduleAddress,
): Promise<ScheduleRow | undefined> {
  if (name === 'memory-archive' && owner === 'tenant') {
    throw new TenonError(
      'conflict',
      'This schedule is built in. Turn it on or off with the setting memory_archive.',
    );
  }
  const found = await lockRevision(tx, `schedule "${name}"`, ifMatch, async () => {
    const [row] = await tx.$queryRaw<ScheduleRow[]>`
      select * from schedules where owner = ${owner} and name = ${name} for update`;
    return row ?? null;
  });
  return found ?? undefined;
}

async function skipQueued(
  tx: Transaction,
  { id: schedule, owner }: { id: string; owner: string },
): Promise<void> {
  // Or a "run now" could queue behind an occurrence that ends here, and never be woken.
  await callIn(tx, 'lock_lane', { owner, lane: schedule });
  await tx.$executeRaw`
    update launches set status = 'skipped', workflow = null, due_at = null, ended_at = now(),
      error = json_build_object('code', 'paused', 'message', 'The schedule was paused.')
    where lane = ${schedule} and ended_at is null and claims = 0`;
}
