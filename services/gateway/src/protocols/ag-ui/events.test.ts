import { verifyEvents } from '@ag-ui/client';
import { EventSchema } from '@ag-ui/core/schemas';
import { noUsage } from '@tenon/contracts';
import * as fc from 'fast-check';
import { from, lastValueFrom, toArray } from 'rxjs';
import { expect, test } from 'vitest';
import { AgUiEvents } from './events.ts';

const live = fc.array(
  fc.record({
    type: fc.constantFrom('message.delta', 'reasoning.delta', 'message.reset'),
    text: fc.string(),
  }),
);
const message = fc.record({ pieces: live, text: fc.string(), calls: fc.boolean() });
const ending = fc.constantFrom(
  { type: 'run.completed', data: { output: '', usage: noUsage } },
  { type: 'run.cancelled', data: { usage: noUsage } },
  { type: 'run.failed', data: { error: { code: 'internal', message: 'No.' } } },
);

function newsOf({ pieces, text, calls }, index) {
  const message_id = `m${index}`;
  const parts = calls ? [{ type: 'tool_call', call_id: `c${index}`, name: 'exec', input: {} }] : [];
  return [
    ...pieces.map(({ type, ...data }) => ({ type, data: { ...data, message_id } })),
    { type: 'message.assistant', data: { message_id, text, parts } },
  ];
}

test('wherever a run restarts a message or stops, AG-UI’s own client accepts the stream', async () => {
  const property = fc.asyncProperty(fc.array(message), fc.nat(40), ending, async (messages, length, last) => {
    const ids = { threadId: 't', runId: 'r' };
    const events = new AgUiEvents(ids);
    const news = [...messages.flatMap(newsOf).slice(0, length), last];
    const sent = [{ type: 'RUN_STARTED', ...ids }, ...news.flatMap((one) => events.of(one))];
    for (const event of sent) EventSchema.parse(event);
    expect(await lastValueFrom(from(sent).pipe(verifyEvents(false), toArray()))).toEqual(sent);
  });
  await fc.assert(property, { seed: 7, numRuns: 200 });
});
