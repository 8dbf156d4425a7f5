import {
  listOccurrences,
  listSchedules,
  pauseSchedule,
  resumeSchedule,
  runSchedule,
  ScheduleScope,
} from '@tenon/contracts';
import { type Command, Option } from 'commander';
import { withLimit } from '../client/arguments.ts';
import { call, listAll } from '../client/connect.ts';
import { print, printTable, shortTime } from '../client/output.ts';

export function define(command: Command): void {
  const scoped = (name: string, description: string): Command =>
    command
      .command(name)
      .description(description)
      .addOption(new Option('--scope <scope>').choices(ScheduleScope.shape.scope.unwrap().options))
      .option('--group <name>', 'the group whose schedule is meant');

  command.addHelpText('after', '\n`tenon apply` creates and changes schedules.');
  scoped('list', 'list the schedules').action(async (query: ScheduleScope) =>
    printTable(await listAll(listSchedules, { query }), {
      name: (schedule) => schedule.name,
      when: ({ cron, every, at }) => cron ?? at ?? `every ${every}`,
      next: ({ enabled, next_runs }) => (enabled ? shortTime(next_runs[0]) : 'paused'),
      runs: ({ workflow, agent }) => workflow ?? agent ?? 'default',
    }),
  );
  withLimit(scoped('history', 'list what became of each planned time'), 20)
    .argument('<name>')
    .action(async (name: string, { limit, ...query }: ScheduleScope & { limit: number }) =>
      printTable(await listAll(listOccurrences, { params: { name }, query }, { most: limit }), {
        planned: (occurrence) => shortTime(occurrence.planned_at),
        status: (occurrence) => occurrence.status,
        session: (occurrence) => occurrence.session_id,
        error: (occurrence) => occurrence.error?.message,
      }),
    );
  for (const [verb, route, description, done] of [
    ['run', runSchedule, 'run a schedule now', 'Started'],
    ['pause', pauseSchedule, 'stop a schedule from firing', 'Paused'],
    ['resume', resumeSchedule, 'let a schedule fire again', 'Resumed'],
  ] as const)
    scoped(verb, description)
      .argument('<name>')
      .action(async (name: string, query: ScheduleScope) =>
        print(await call(route, { params: { name }, query }), `${done} ${name}.`),
      );
}
