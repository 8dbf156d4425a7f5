import { type Inquiry, type JudgeAnswers, type Question, TenonError, unsureOption } from '@tenon/contracts';
import { z } from 'zod';

export function malformed(why: string): TenonError {
  return new TenonError('provider_error', `The judge’s answer is malformed: ${why}.`, { malformed: true });
}

/** Every question must have an answer of its own kind. */
export function checkAnswers(questions: Inquiry['questions'], given: unknown): JudgeAnswers {
  const answers = Object.entries(questions).map(([id, question]) => {
    const answer = answerSchema(question).safeParse((given as Record<string, unknown> | null)?.[id]);
    if (!answer.success) throw malformed(`"${id}" is not ${describeAnswer(question)}`);
    return [id, answer.data];
  });
  return Object.fromEntries(answers) as JudgeAnswers;
}

/** A choice's options, with the way out that each must offer. */
export function optionsOf({ criteria }: Extract<Question, { type: 'choice' }>): Record<string, string> {
  return { ...criteria, [unsureOption]: 'None of these clearly fits.' };
}

export function describeAnswer(question: Question): string {
  if (question.type === 'boolean') return 'a probability of yes, from 0 to 1';
  if (question.type === 'choice') return 'the name of one of its criteria';
  return `a place among its criteria, from 0 to ${question.criteria.length - 1}`;
}

function answerSchema(question: Question): z.ZodType<number | string> {
  if (question.type === 'choice') return z.enum(Object.keys(optionsOf(question)));
  const highest = question.type === 'boolean' ? 1 : question.criteria.length - 1;
  return z.number().min(0).max(highest);
}
