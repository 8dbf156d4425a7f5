import { certainty, type Inquiry, type JudgeAnswers, type JudgePoint, unsureOption } from '@tenon/contracts';

/** What `decide` returns when the answers settle nothing. */
export const unsure: unique symbol = Symbol('unsure');

/**
 * One small decision. Undefined, as an outcome, changes nothing. An outcome goes in the ledger, which
 * admins read for all users, so it holds codes and numbers and never a user's text. So do the questions' ids.
 */
export interface Point<Input, Outcome> {
  id: JudgePoint;
  /** How long a run waits for the judge, unless the feature's options say. */
  waitMs: number;
  /** Called only if there is a judge. With no questions, it is not asked. */
  ask(input: Input): Inquiry;
  decide(answers: Answers, input: Input): Outcome | undefined | typeof unsure;
  /** The rules: what is done without a judge, in shadow, and when the judge gives no usable answer. */
  fallback?(input: Input): Outcome | undefined;
}

/** Answers that have been checked against their questions. */
export class Answers {
  constructor(private readonly given: JudgeAnswers) {}

  /** The probability of yes, or a score's place among its levels. */
  number(id: string): number {
    return Number(this.given[id]);
  }

  /** Undefined if the judge is unsure. */
  yes(id: string): boolean | undefined {
    if (this.number(id) >= certainty.yes) return true;
    return this.number(id) <= certainty.no ? false : undefined;
  }

  /** Undefined if the judge is unsure. */
  choice<Option extends string>(id: string): Option | undefined {
    return this.given[id] === unsureOption ? undefined : (this.given[id] as Option);
  }
}
