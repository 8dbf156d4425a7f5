import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { DeltaOrder } from './delta-order.ts';

const batch = (attempt, offset, text, after = 2) => ({
  attempt,
  after,
  live: [{ type: 'message.delta', run_id: 'r', data: { message_id: 'm', offset, text } }],
});

function client(order) {
  const view = { text: '' };
  view.receive = (sent) => {
    const { events, gap } = order.accept(sent);
    for (const { type, data } of events) view.text = type === 'message.reset' ? '' : view.text + data.text;
    return gap;
  };
  return view;
}

test('a client that appends blindly ends with the last attempt’s text, whatever the bus loses or repeats', async () => {
  const chunk = fc.record({ text: fc.string({ minLength: 1 }), copies: fc.nat(2) });
  const property = fc.property(
    fc.array(fc.array(chunk, { minLength: 1 }), { minLength: 1, maxLength: 3 }),
    (attempts) => {
      const view = client(new DeltaOrder(false));
      let sofar = '';
      for (const [attempt, chunks] of attempts.entries()) {
        sofar = '';
        for (const { text, copies } of chunks) {
          const sent = batch(attempt, sofar.length, text);
          sofar += text;
          for (let copy = 0; copy < copies; copy++)
            if (view.receive(sent)) view.receive(batch(attempt, 0, sofar));
          if (copies > 0) view.receive(batch(attempt - 1, 0, 'from a worker that lost its lease'));
        }
      }
      view.receive(batch(attempts.length - 1, 0, sofar));
      expect(view.text).toBe(sofar);
    },
  );
  await fc.assert(property, { seed: 2, numRuns: 300 });
});

test('deltas that arrive after their message was stored are dropped', () => {
  const order = new DeltaOrder(false);
  order.noteStored({ type: 'message.assistant', seq: 3, run_id: 'r' });
  expect(order.accept(batch(1, 0, 'late')).events).toEqual([]);
});
