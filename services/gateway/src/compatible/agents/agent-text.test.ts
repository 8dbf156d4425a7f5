import { expect, test } from 'vitest';
import { AgentText, restartNotice } from './agent-text.ts';

const event =
  (type) =>
  (text, message_id = 'm1') => ({ type, data: { message_id, text } });
const [delta, reset, stored] = ['message.delta', 'message.reset', 'message.assistant'].map(event);

test.each([
  ['deltas that were lost come from the stored message', [delta('Hel'), stored('Hello')], 'Hello'],
  [
    'messages are paragraphs',
    [stored('One'), stored('', 'm2'), delta('Two', 'm3'), stored('Two', 'm3')],
    'One\n\nTwo',
  ],
  [
    'a repeat that says the same carries on',
    [delta('Hello'), reset(), delta('He'), delta('llo you'), delta('!')],
    'Hello you!',
  ],
  [
    'a repeat that differs follows a notice',
    [delta('Hello'), reset(), delta('He'), delta('y'), stored('Hey')],
    `Hello${restartNotice}Hey`,
  ],
  [
    'a repeat that is shorter follows a notice',
    [delta('Hello'), reset(), delta('He'), stored('He')],
    `Hello${restartNotice}He`,
  ],
  ['a repeat before any text goes unnoticed', [reset(), delta('Hi'), stored('Hi')], 'Hi'],
])('%s', (_, events, expected) => {
  const text = new AgentText();
  expect(events.map((next) => text.next(next)).join('')).toBe(expected);
});
