import { type Point, unsure } from '../point.ts';
import { type ReviewedCall, showCall } from './reviewed-call.ts';

/** Finds which of the user's hard constraints a call would break, by its place in the list. */
export const constraintCheck: Point<ReviewedCall & { constraints: string[] }, number> = {
  id: 'tool.constraint',
  waitMs: 5000,
  ask: (call) => ({
    state: { call: showCall(call), constraints: call.constraints },
    questions: Object.fromEntries(
      call.constraints.map((subject, index) => [
        index,
        {
          type: 'boolean',
          subject,
          instructions:
            'Would the call break this constraint? One that a later constraint overrides cannot be broken.',
        },
      ]),
    ),
  }),
  decide(answers, { constraints }) {
    const broken = constraints.map((_, index) => answers.yes(String(index)));
    if (broken.includes(true)) return broken.indexOf(true);
    return broken.includes(undefined) ? unsure : undefined;
  },
};
