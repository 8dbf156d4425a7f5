import { afterEach, expect, test, vi } from 'vitest';
import { ChunkBatch } from './chunk-batch.ts';

afterEach(() => vi.useRealTimers());

test('the first chunks leave at once, later ones on a shared beat, and the rest before the result', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  const sent = [];
  const [a, b] = [1, 2].map(() => new ChunkBatch((chunks) => sent.push(...chunks.map(({ text }) => text))));
  const say = (batch, ...texts) => texts.forEach((text) => batch.add({ type: 'text', text }));

  say(a, 'a1', 'a2');
  say(b, 'b1');
  await Promise.resolve();
  expect(sent.splice(0)).toEqual(['a1a2', 'b1']);

  say(a, 'a3');
  await vi.advanceTimersByTimeAsync(10);
  say(b, 'b2');
  say(a, 'a4');
  expect(sent).toEqual([]);
  await vi.advanceTimersByTimeAsync(5);
  expect(sent.splice(0)).toEqual(['a3a4', 'b2']);

  say(a, 'a5');
  a[Symbol.dispose]();
  await vi.runAllTimersAsync();
  expect(sent).toEqual(['a5']);
});
