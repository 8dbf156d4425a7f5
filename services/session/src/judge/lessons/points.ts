import type { Question } from '@tenon/contracts';
import { type Point, unsure } from '../point.ts';
import type { Correction, Recovery, Work } from './turn.ts';

const waitMs = 4000;

function aboutEach(lessons: string[], question: Question): Record<string, Question> {
  return Object.fromEntries(lessons.map((subject, index) => [index, { ...question, subject }]));
}

function worthKeeping<Evidence>(
  id: 'lessons.capture' | 'lessons.outcome',
  instructions: string,
): Point<Evidence, 'learn'> {
  return {
    id,
    waitMs,
    ask: (state) => ({ state, questions: { lesson: { type: 'boolean', instructions } } }),
    decide(answers) {
      const yes = answers.yes('lesson');
      if (yes === undefined) return unsure;
      return yes ? 'learn' : undefined;
    },
  };
}

export const capture: Point<Correction, 'learn'> = worthKeeping(
  'lessons.capture',
  'Does the user’s reply correct how the agent works, in a way that should hold for later tasks too?',
);

export const outcome: Point<Recovery, 'learn'> = worthKeeping(
  'lessons.outcome',
  'Did the agent get past the failure by a change of approach that would spare it the same failure in a later task?',
);

/** Places among the known lessons. */
export const merge: Point<{ text: string; known: string[] }, { same: number[]; contradicted: number[] }> = {
  id: 'lessons.merge',
  waitMs,
  ask: ({ text, known }) => ({
    state: { new_lesson: text },
    questions: aboutEach(known, {
      type: 'choice',
      instructions: 'How does this older lesson relate to the new one?',
      criteria: {
        same: 'It already says what the new one says.',
        contradicted: 'They cannot both be followed.',
        different: 'Both are worth keeping.',
      },
    }),
  }),
  decide(answers, { known }) {
    const that = (option?: string): number[] =>
      [...known.keys()].filter((index) => answers.choice(String(index)) === option);
    const found = { same: that('same'), contradicted: that('contradicted') };
    if (found.same.length + found.contradicted.length > 0) return found;
    return that(undefined).length > 0 ? unsure : undefined;
  },
};

/** The places of the lessons to bring in, surest first. */
export const recall: Point<{ task: object; lessons: string[]; most: number }, number[]> = {
  id: 'lessons.recall',
  waitMs,
  ask: ({ task, lessons }) => ({
    state: task,
    questions: aboutEach(lessons, {
      type: 'boolean',
      instructions: 'Does this lesson bear on how the agent should handle the latest request?',
    }),
  }),
  decide(answers, { lessons, most }) {
    const chosen = [...lessons.keys()]
      .filter((index) => answers.yes(String(index)))
      .toSorted((a, b) => answers.number(String(b)) - answers.number(String(a)));
    return chosen.length > 0 ? chosen.slice(0, most) : undefined;
  },
};

/** A lesson of which the judge is unsure is in neither list. */
export const applied: Point<{ work: Work; lessons: string[] }, { followed: number[]; ignored: number[] }> = {
  id: 'lessons.applied',
  waitMs,
  ask: ({ work, lessons }) => ({
    state: work,
    questions: aboutEach(lessons, { type: 'boolean', instructions: 'Did the agent follow this lesson?' }),
  }),
  decide(answers, { lessons }) {
    const that = (yes: boolean): number[] =>
      [...lessons.keys()].filter((index) => answers.yes(String(index)) === yes);
    const found = { followed: that(true), ignored: that(false) };
    return found.followed.length + found.ignored.length > 0 ? found : unsure;
  },
};

export function at<Item>(items: Item[], places: number[] = []): Item[] {
  return places.flatMap((place) => items.slice(place, place + 1));
}
