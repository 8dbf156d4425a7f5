import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { BlockStream, callNamer } from './blocks.ts';

const writer = {
  open: (block, { index }) => [['open', index, block.type]],
  extend: (_, { index }, text) => [['extend', index, text]],
  close: (block, { index }) => [['close', index, block.signature]],
};

test('interleaved arguments leave as whole calls, one after another', async () => {
  const inputs = fc.array(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 })), {
    minLength: 1,
    maxLength: 4,
  });
  const property = fc.asyncProperty(inputs, fc.array(fc.nat(3), { size: 'large' }), async (calls, turns) => {
    const stream = new BlockStream(writer, 0, callNamer([]));
    const texts = calls.map((input) => JSON.stringify(input));
    const events = texts.flatMap((_, index) =>
      stream.add({ type: 'tool_call', index, call_id: `c${index}`, name: 'f' }),
    );
    for (const left = [...texts]; left.some(Boolean);) {
      const open = [...left.keys()].filter((index) => left[index]);
      const index = open[(turns.pop() ?? 0) % open.length];
      events.push(...stream.add({ type: 'tool_arguments', index, text: left[index].slice(0, 3) }));
      left[index] = left[index].slice(3);
    }
    events.push(...stream.finish({ parts: [], stop_reason: 'tool_calls' }).events);

    const written = events
      .map(([kind, index, text]) => (kind === 'extend' ? text : `<${kind} ${index}>`))
      .join('');
    expect(written).toBe(texts.map((text, index) => `<open ${index}>${text}<close ${index}>`).join(''));
  });
  await fc.assert(property, { seed: 4 });
});

test('a signature ends its reasoning, and can stand alone', () => {
  const stream = new BlockStream(writer, 0, callNamer([]));
  const chunks = [
    { type: 'reasoning', text: 'Hm' },
    { type: 'signature', signature: 'a' },
    { type: 'signature', signature: 'b' },
    { type: 'text', text: 'Yes' },
  ];
  expect(chunks.flatMap((chunk) => stream.add(chunk))).toEqual([
    ['open', 0, 'reasoning'],
    ['extend', 0, 'Hm'],
    ['close', 0, 'a'],
    ['open', 1, 'reasoning'],
    ['close', 1, 'b'],
    ['open', 2, 'text'],
    ['extend', 2, 'Yes'],
  ]);
});
