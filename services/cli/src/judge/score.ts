import { certainty, type Judgement, type Question, unsureOption } from '@tenon/contracts';
import type { Case, Label } from './cases.ts';

export interface Trial extends Case {
  /** Absent if the judge failed. */
  judgement?: Judgement;
  error?: string;
}

export interface Mark {
  line: number;
  question: string;
  expected: Label;
  answer?: number | string;
  verdict: 'right' | 'wrong' | 'unsure' | 'failed';
}

export interface Score extends Record<Mark['verdict'], number> {
  point: string;
  questions: number;
  /** The mean squared error of the yes/no probabilities. Always answering 0.5 gives 0.25. */
  brier: number | null;
  median_ms: number | null;
  cost_usd: number;
}

/** By the thresholds that a run uses. */
export function marksOf({ line, questions, expected, judgement }: Trial): Mark[] {
  return Object.entries(expected).map(([question, label]) => {
    const answer = judgement?.answers[question];
    const taken = answer === undefined ? undefined : takenAs(questions[question]?.type, answer);
    const verdict =
      taken === undefined
        ? 'failed'
        : taken === unsureOption
          ? 'unsure'
          : taken === String(label)
            ? 'right'
            : 'wrong';
    return { line, question, expected: label, answer, verdict };
  });
}

function takenAs(type: Question['type'] | undefined, answer: number | string): string {
  if (typeof answer === 'string') return answer;
  if (type === 'score') return String(Math.round(answer));
  if (answer >= certainty.yes) return 'true';
  return answer <= certainty.no ? 'false' : unsureOption;
}

export function scoreOf(point: string, trials: Trial[]): Score {
  const marks = trials.flatMap(marksOf);
  const count = (verdict: Mark['verdict']): number => marks.filter((mark) => mark.verdict === verdict).length;
  const errors = marks.flatMap(({ expected, answer }) =>
    typeof expected === 'boolean' && typeof answer === 'number' ? [(answer - Number(expected)) ** 2] : [],
  );
  const judgements = trials.flatMap(({ judgement }) => judgement ?? []);
  const times = judgements.map(({ latency_ms }) => latency_ms).toSorted((a, b) => a - b);
  const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
  return {
    point,
    questions: marks.length,
    right: count('right'),
    wrong: count('wrong'),
    unsure: count('unsure'),
    failed: count('failed'),
    brier: errors.length > 0 ? sum(errors) / errors.length : null,
    median_ms: times[times.length >> 1] ?? null,
    cost_usd: sum(judgements.map(({ cost_usd }) => cost_usd)),
  };
}
