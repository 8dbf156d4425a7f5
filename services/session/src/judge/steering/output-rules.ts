import { Injectable } from '@nestjs/common';
import { featureOptions, TenonError } from '@tenon/contracts';
import { frameOf } from '../../delegation/frame/frame.ts';
import type { Feature } from '../../loop/feature.ts';
import type { AnswerWatch, RunContext } from '../../loop/run.ts';
import { Judge } from '../judge.ts';
import { hasJudge } from '../modes.ts';
import { type Point, unsure } from '../point.ts';
import { nudge, nudgesOf } from './nudges.ts';

const source = 'output_rules';

/** Finds which rule a piece of an answer breaks, by its place in the list. */
const breach: Point<{ rules: string[]; piece: string }, number> = {
  id: 'output.drift',
  waitMs: 3000,
  ask: ({ rules, piece }) => ({
    state: { piece_of_an_answer: piece },
    questions: Object.fromEntries(
      rules.map((subject, index) => [
        index,
        { type: 'boolean', subject, instructions: 'Does the piece break this rule?' },
      ]),
    ),
  }),
  decide(answers, { rules }) {
    const broken = rules.map((_, index) => answers.yes(String(index)));
    if (broken.includes(true)) return broken.indexOf(true);
    return broken.includes(undefined) ? unsure : undefined;
  },
};

class Interruption extends TenonError {
  constructor(readonly rule: string) {
    super('cancelled', 'The answer broke an output rule.');
  }
}

/** Has each piece checked as it arrives, without holding up the stream. */
class Reader implements AnswerWatch {
  private readonly interruption = new AbortController();
  readonly signal: AbortSignal = this.interruption.signal;
  private readonly checks: Promise<void>[] = [];
  private checked = 0;

  constructor(
    private readonly pieceLength: number,
    private readonly brokenRule: (piece: string) => Promise<string | undefined>,
  ) {}

  read(text: string): void {
    // The router began the answer again.
    if (text.length < this.checked) this.checked = 0;
    if (text.length - this.checked >= this.pieceLength) this.check(text);
  }

  async end(text: string): Promise<void> {
    if (text.slice(this.checked).trim() !== '') this.check(text);
    await Promise.all(this.checks);
  }

  private check(text: string): void {
    const piece = text.slice(this.checked);
    this.checked = text.length;
    this.checks.push(
      this.brokenRule(piece).then((rule) => {
        if (rule !== undefined) this.interruption.abort(new Interruption(rule));
      }),
    );
  }
}

/** Breaks off an answer that goes against a rule, and has the model begin it again with that rule before it. */
@Injectable()
export class OutputRules implements Feature {
  constructor(private readonly judge: Judge) {}

  beforeModel(run: RunContext): undefined {
    const options = hasJudge(run.config) && featureOptions(run.agent, 'output_rules');
    if (!options || nudgesOf(run, source) >= options.max_interrupts) return;
    const rules = [...options.rules, ...frameOf(run.history).constraints];
    const brokenRule = async (piece: string): Promise<string | undefined> =>
      rules[(await this.judge.decide(run, breach, { rules, piece }, options.wait_ms)) ?? -1];
    run.watchAnswer(new Reader(options.segment_chars, brokenRule));
  }

  onModelError(run: RunContext, error: TenonError): boolean {
    if (!(error instanceof Interruption)) return false;
    nudge(
      run,
      source,
      `You began an answer that broke this rule, and it was withdrawn: ${JSON.stringify(error.rule)}. Answer again, and keep to it.`,
    );
    return true;
  }
}
