import type { Script } from '@tenon/testing';

const fact = {
  subject: { name: 'checkout', type: 'thing' },
  relation: 'uses',
  object: { name: 'orders-eu', type: 'thing' },
  statement: 'Checkout uses orders-eu',
  turn: 1,
};

/** The message that makes the model call a tool. */
export function calling(name: string, input: object): string {
  return `call ${JSON.stringify({ name, input })}`;
}

/** The model of a kept installation, both when it is filled and when it is opened again. */
export const script: Script = ({ body, input, step, results }) => {
  if (body.model === 'quick') return JSON.stringify({ facts: input.includes('Checkout') ? [fact] : [] });
  if (step > 0) return `Result: ${results.join()}`;
  return input.startsWith('call ') ? { calls: [JSON.parse(input.slice(5))] } : `You said: ${input}`;
};
