import { z } from 'zod';
import { allow } from '../caller.ts';
import { ById, Timestamp } from '../ids.ts';
import { procedure } from '../procedure.ts';
import { PageQuery, pageSchema, route } from '../route.ts';
import { Memory, MemoryPlace } from './memories.ts';
import type { InSession } from './recall.ts';

export const lessonLimits = { characters: 500, inScope: 200 } as const;

/** One line, so that it is one item of the list that a model reads. */
export const LessonText = z
  .string()
  .trim()
  .min(1, 'Expected some text')
  .max(lessonLimits.characters)
  .overwrite((text) => text.replaceAll(/\s+/g, ' '));

export const LessonStatus = z.enum(['active', 'retired']);

export const Lesson = z
  .object({
    id: z.string(),
    text: z.string(),
    scope: Memory.shape.scope,
    group: Memory.shape.group,
    source: z.enum(['written', 'correction', 'recovery']),
    session_id: z.string().nullable().describe('Where it was learned, until a person edits it.'),
    status: LessonStatus,
    confirmed: z.int().describe('How often it was learned again.'),
    recalled: z.int(),
    followed: z.int(),
    ignored: z.int().describe('Since it was last edited or restored.'),
    updated_at: Timestamp,
  })
  .meta({ id: 'Lesson' });
export type Lesson = z.infer<typeof Lesson>;

const lessons = { service: 'memory', roles: allow.users, path: '/v1/lessons' } as const;
const one = { ...lessons, path: '/v1/lessons/{id}', params: ById } as const;

export const addLesson = route({
  ...lessons,
  name: 'addLesson',
  method: 'POST',
  summary: 'Write a lesson',
  body: z.strictObject({ text: LessonText, ...MemoryPlace.shape }),
  response: Lesson,
  status: 201,
});

export const listLessons = route({
  ...lessons,
  name: 'listLessons',
  method: 'GET',
  summary: 'List the lessons of a scope, last added first',
  query: PageQuery.extend({ ...MemoryPlace.shape, status: LessonStatus.optional() }),
  response: pageSchema(Lesson),
});

export const getLesson = route({
  ...one,
  name: 'getLesson',
  method: 'GET',
  summary: 'Read a lesson',
  response: Lesson,
});

export const updateLesson = route({
  ...one,
  name: 'updateLesson',
  method: 'PATCH',
  summary: 'Reword, retire or restore a lesson',
  body: z.strictObject({ text: LessonText, status: LessonStatus }).partial(),
  response: Lesson,
});

export const deleteLesson = route({
  ...one,
  name: 'deleteLesson',
  method: 'DELETE',
  summary: 'Delete a lesson',
});

/**
 * Those that share the most words with `like`. To recall, they are the active ones that the session reads.
 * To merge, they are its owner's own, retired ones too.
 */
export const findLessons = procedure<
  InSession & { to: 'recall' | 'merge'; like: string; limit: number },
  Lesson[]
>('memory', 'findLessons');

export interface LearnedLesson {
  text: string;
  source: 'correction' | 'recovery';
  session_id: string;
  /** A lesson that says this already. */
  same?: string;
  /** The lessons that it contradicts. */
  replaces?: string[];
}

export const learnLesson = procedure<InSession & LearnedLesson, void>('memory', 'learnLesson');

export const countRecalledLessons = procedure<InSession & { ids: string[] }, void>(
  'memory',
  'countRecalledLessons',
);

/** Lessons are named by their text, so that one which was reworded meanwhile is not counted. */
export interface CheckedLessons {
  run: string;
  followed: string[];
  ignored: string[];
  retire_after: number;
}

export const countCheckedLessons = procedure<InSession & CheckedLessons, void>(
  'memory',
  'countCheckedLessons',
);
