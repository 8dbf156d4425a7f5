import { Injectable } from '@nestjs/common';
import { audit } from '@tenon/audit';
import {
  type Caller,
  type CheckedLessons,
  type LearnedLesson,
  type Lesson,
  lessonLimits,
  newId,
  notFound,
  type Owner,
  type Page,
  type PageQuery,
  type Scope,
  TenonError,
  toPage,
} from '@tenon/contracts';
import { callIn, Database, pageOf, type Rows, type Transaction } from '@tenon/database';
import { placeOf } from '../memories/scopes.ts';

type NewLesson = Pick<Rows.Lesson, 'tenant_id' | 'owner' | 'text' | 'source' | 'session_id'>;

@Injectable()
export class LessonsStore {
  constructor(private readonly database: Database) {}

  async list(scope: Scope, query: PageQuery & { status?: Lesson['status'] }): Promise<Page<Lesson>> {
    const { where, ...page } = pageOf(query, 'id', 'desc');
    const rows = await this.database.transaction(scope, (tx) =>
      tx.lesson.findMany({
        ...page,
        where: { ...where, owner: { in: [...scope.owners] }, status: query.status },
      }),
    );
    return toPage(rows.map(toLesson), query.limit, ({ id }) => id);
  }

  async get(scope: Scope, id: string): Promise<Rows.Lesson> {
    const row = await this.database.transaction(scope, (tx) => tx.lesson.findFirst({ where: { id } }));
    return row ?? notFound('lesson', id);
  }

  add(caller: Caller, owner: Owner, text: string): Promise<Lesson> {
    return this.change(caller, owner, async (tx) => {
      await refuseRepeat(tx, text);
      const row = await insert(tx, {
        tenant_id: caller.tenant,
        owner,
        text,
        source: 'written',
        session_id: null,
      });
      await auditShared(tx, caller, 'lesson.add', row);
      return toLesson(row);
    });
  }

  update(
    caller: Caller,
    old: Rows.Lesson,
    change: Partial<Pick<Lesson, 'text' | 'status'>>,
  ): Promise<Lesson> {
    const { id } = old;
    const text = change.text === old.text ? undefined : change.text;
    const restored = change.status === 'active' && old.status === 'retired';
    return this.change(caller, old.owner, async (tx) => {
      if (text) await refuseRepeat(tx, text);
      const [row] = await tx.lesson.updateManyAndReturn({
        where: { id },
        data: {
          status: change.status,
          updated_at: new Date(),
          ...(text && { text, session_id: null }),
          ...((text !== undefined || restored) && { ignored: 0 }),
        },
      });
      await auditShared(tx, caller, 'lesson.update', old);
      return toLesson(row ?? notFound('lesson', id));
    });
  }

  delete(caller: Caller, lesson: Rows.Lesson): Promise<void> {
    return this.change(caller, lesson.owner, async (tx) => {
      await tx.lesson.deleteMany({ where: { id: lesson.id } });
      await auditShared(tx, caller, 'lesson.delete', lesson);
    });
  }

  /** Only a person's correction restores a retired lesson or retires another: an agent does not overrule them. */
  learn(caller: Caller, owner: Owner, learned: LearnedLesson): Promise<void> {
    const { text, source, session_id, same, replaces = [] } = learned;
    const overrules = source === 'correction';
    return this.change(caller, owner, async (tx) => {
      const updated_at = new Date();
      if (overrules)
        await tx.lesson.updateMany({
          where: { id: { in: replaces } },
          data: { status: 'retired', updated_at },
        });
      else if (replaces.length > 0) return;

      const { count } = await tx.lesson.updateMany({
        where: { OR: same ? [{ text }, { id: same }] : [{ text }] },
        data: { confirmed: { increment: 1 }, updated_at, ...(overrules && { status: 'active', ignored: 0 }) },
      });
      if (count === 0) await insert(tx, { tenant_id: caller.tenant, owner, text, source, session_id });
    });
  }

  countRecalled(scope: Scope, ids: string[]): Promise<void> {
    return this.database.call(scope, 'count_recalled_lessons', { ids });
  }

  countChecked(scope: Scope, { run, followed, ignored, retire_after }: CheckedLessons): Promise<void> {
    return this.database.call(scope, 'count_checked_lessons', { run, followed, ignored, retire_after });
  }

  /** `work` sees this owner's lessons alone. */
  private change<T>({ tenant }: Caller, owner: string, work: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.database.transaction({ tenant, owners: [owner as Owner] }, async (tx) => {
      await callIn(tx, 'lock_lessons', { owner });
      return work(tx);
    });
  }
}

async function refuseRepeat(tx: Transaction, text: string): Promise<void> {
  const known = await tx.lesson.findFirst({ where: { text } });
  if (known)
    throw new TenonError('conflict', `text: the ${known.status} lesson ${known.id} says this already.`);
}

/** In a full scope, the oldest retired lesson makes room. */
async function insert(tx: Transaction, lesson: NewLesson): Promise<Rows.Lesson> {
  const { owner } = lesson;
  if ((await tx.lesson.count({ where: { owner } })) >= lessonLimits.inScope) {
    const oldest = await tx.lesson.findFirst({
      where: { owner, status: 'retired' },
      orderBy: { updated_at: 'asc' },
    });
    if (!oldest)
      throw new TenonError(
        'conflict',
        `A scope holds ${lessonLimits.inScope} lessons at most. Retire or delete one first.`,
      );
    await tx.lesson.deleteMany({ where: { id: oldest.id } });
  }
  return tx.lesson.create({ data: { id: newId('les'), ...lesson } });
}

/** The team's lessons reach every user's prompts. */
async function auditShared(tx: Transaction, caller: Caller, action: string, row: Rows.Lesson): Promise<void> {
  if (row.owner === 'team') await audit(tx, caller, action, row.id, { scope: 'team' });
}

export function toLesson(row: Rows.Lesson): Lesson {
  const { id, text, session_id, confirmed, recalled, followed, ignored } = row;
  return {
    id,
    text,
    ...placeOf(row.owner as Owner),
    source: row.source as Lesson['source'],
    session_id,
    status: row.status as Lesson['status'],
    confirmed,
    recalled,
    followed,
    ignored,
    updated_at: row.updated_at.toISOString(),
  };
}
