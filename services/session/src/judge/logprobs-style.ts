import { type ModelAnswer, type Prompt, type Question, unsureOption } from '@tenon/contracts';
import { malformed, optionsOf } from './answers.ts';
import { judgeRole } from './json-style.ts';

/** With less of the probability on the offered letters, the model was about to say something else. */
const leastOnOffer = 0.5;

/** Asks one question so that its answer is one letter. The state comes first, for a server's prefix cache. */
export function letterPrompt(state: unknown, question: Question): Prompt {
  const offered = optionsFor(question).map(([, meaning], index) => `${letterOf(index)}. ${meaning}`);
  const text = [JSON.stringify({ state, subject: question.subject }), question.instructions, ...offered].join(
    '\n',
  );
  return {
    system: `${judgeRole} Reply with the letter of one option, and nothing else.`,
    messages: [{ role: 'user', parts: [{ type: 'text', text }] }],
    tools: [],
    max_output_tokens: 1,
    top_logprobs: 20,
  };
}

export function readLogprobs(
  question: Question,
  { first_token }: Pick<ModelAnswer, 'first_token'>,
): number | string {
  if (!first_token) throw malformed('it has no logprobs, which this provider may not offer');
  const options = optionsFor(question);
  const weights = options.map((_, index) =>
    sum(
      first_token
        .filter(({ token }) => token.trim() === letterOf(index))
        .map(({ logprob }) => Math.exp(logprob)),
    ),
  );
  const total = sum(weights);
  if (!(total >= leastOnOffer)) throw malformed('its first token is none of the offered letters');
  const shares = weights.map((weight) => weight / total);
  if (question.type === 'boolean') return shares[0] ?? 0;
  if (question.type === 'score') return sum(shares.map((share, level) => share * level));
  return options[shares.findIndex((share) => share > 0.5)]?.[0] ?? unsureOption;
}

function optionsFor(question: Question): [name: string, meaning: string][] {
  if (question.type === 'boolean') return Object.entries({ yes: 'Yes', no: 'No' });
  return Object.entries(question.type === 'choice' ? optionsOf(question) : question.criteria);
}

function letterOf(index: number): string {
  return String.fromCharCode(65 + index);
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
