import { Injectable, type OnModuleInit } from '@nestjs/common';
import { histogramOfSeconds, log } from '@tenon/runtime';
import { Agenda } from '../agenda/agenda.ts';
import { newLaunch, type NewLaunch } from '../launches/launch.ts';
import { fire, type Instant, toleranceMs } from './firing.ts';
import { draftOccurrence, dueOf, type ScheduleRow } from './schedule-row.ts';
import { type Firing, SchedulesStore } from './schedules.store.ts';

const batch = 50;
const lateness = histogramOfSeconds(
  'tenon_schedule_lateness_seconds',
  'From a planned time until it was taken up',
);

/** Turns the instants that have come into occurrences. */
@Injectable()
export class Planner implements OnModuleInit {
  constructor(
    private readonly agenda: Agenda,
    private readonly store: SchedulesStore,
  ) {}

  onModuleInit(): void {
    this.agenda.on('schedules', (tenant) => this.turn(tenant));
  }

  private async turn(tenant: string): Promise<boolean> {
    // Postgres's clock decides, so replicas whose clocks differ still agree.
    const due = await this.store.due(tenant, batch);
    if (due.schedules.length === 0) return false;
    const now = Date.parse(due.now);
    const overdue = due.schedules.filter((row) => (dueOf(row) ?? now) < now - toleranceMs).length;
    if (overdue > 0) log.warn({ tenant, overdue }, 'schedules are overdue');

    const firings = due.schedules.map((row) => firingOf(row, now));
    if ((await this.store.fire(tenant, firings)) === 0) return false;
    for (const row of due.schedules) lateness.record((now - (dueOf(row) ?? now)) / 1000);
    this.agenda.take({ tenant, kind: 'launches' });
    return firings.length === batch || firings.some(({ next_at }) => next_at && next_at.getTime() <= now);
  }
}

function firingOf(row: ScheduleRow, now: number): Firing {
  const { instants, next } = fire(row.spec, dueOf(row) ?? now, now);
  return {
    id: row.id,
    revision: row.revision,
    was: row.next_at,
    next_at: next === undefined ? null : new Date(next),
    launches: instants.map((instant) => occurrenceOf(row, instant)),
  };
}

function occurrenceOf(row: ScheduleRow, { at, missed, delay_ms }: Instant): NewLaunch {
  const draft = draftOccurrence(row, at);
  if (!missed) return newLaunch({ ...draft, delay_ms });
  return newLaunch({
    ...draft,
    plan: { ...draft.plan, work: { type: 'nothing' } },
    status: 'missed',
    error: { code: 'missed', message: 'No scheduler took it up in time.' },
  });
}
