import {
  addLesson,
  deleteLesson,
  type Lesson,
  LessonStatus,
  listLessons,
  type MemoryPlace,
  updateLesson,
} from '@tenon/contracts';
import { type Command, Option } from 'commander';
import { withLimit, withPlace } from '../client/arguments.ts';
import { call, listAll } from '../client/connect.ts';
import { type Columns, print, printTable } from '../client/output.ts';

const columns: Columns<Lesson> = {
  id: (lesson) => lesson.id,
  status: (lesson) => lesson.status,
  followed: (lesson) => `${lesson.followed} of ${lesson.recalled}`,
  text: (lesson) => lesson.text,
};

export function define(command: Command): void {
  const placed = (name: string, description: string): Command =>
    withPlace(command.command(name).description(description));
  const one = (name: string, description: string): Command =>
    command.command(name).description(description).argument('<id>');
  const update = async (
    id: string,
    body: Partial<Pick<Lesson, 'text' | 'status'>>,
    said: string,
  ): Promise<void> => print(await call(updateLesson, { params: { id }, body }), said);

  withLimit(placed('list', 'list the lessons, last added first'))
    .addOption(new Option('--status <status>').choices(LessonStatus.options))
    .action(async ({ limit, ...query }: MemoryPlace & { status?: Lesson['status']; limit: number }) =>
      printTable(await listAll(listLessons, { query }, { most: limit }), columns),
    );
  placed('add', 'write a lesson')
    .argument('<text...>')
    .action(async (words: string[], place: MemoryPlace) => {
      const lesson = await call(addLesson, { body: { text: words.join(' '), ...place } });
      print(lesson, lesson.id);
    });
  one('edit', 'reword a lesson')
    .argument('<text...>')
    .action((id: string, words: string[]) => update(id, { text: words.join(' ') }, 'Reworded it.'));
  one('retire', 'stop recalling a lesson').action((id: string) =>
    update(id, { status: 'retired' }, 'Retired it.'),
  );
  one('restore', 'recall a retired lesson again').action((id: string) =>
    update(id, { status: 'active' }, 'Restored it.'),
  );
  one('delete', 'delete a lesson').action(async (id: string) => {
    await call(deleteLesson, { params: { id } });
    print({ id }, 'Deleted it.');
  });
}
