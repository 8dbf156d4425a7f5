import { CompactionOptions, estimateTokens, toolCallsOf } from '@tenon/contracts';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { standing } from '../../loop/history.ts';
import { conversationOf, tokensOf } from '../conversation.ts';
import { budgetOf } from './budget.ts';
import { clip } from './clip.ts';
import { chooseCut } from './cut.ts';
import { piecesOf } from './transcript.ts';

const seeded = { seed: 5, numRuns: 300 };
const text = fc
  .tuple(
    fc.constantFrom('word ', '备份', '😀', 'a\n'),
    fc.oneof(fc.integer({ min: 1, max: 40 }), fc.integer({ min: 1, max: 3000 })),
  )
  .map(([unit, count]) => unit.repeat(count));

const numbered = (events) => events.map((event, index) => ({ ...event, seq: index + 1, run_id: null }));
const user = (said) => ({
  type: 'message.user',
  data: { text: said, parts: [{ type: 'text', text: said }] },
});
const compacted = (through_seq, summary) => ({ type: 'context.compacted', data: { through_seq, summary } });
const rewound = (to_seq) => ({ type: 'session.rewound', data: { to_seq } });

function toolRound(outputs, round) {
  const ids = outputs.map((_, n) => `${round}-${n}`);
  return [
    {
      type: 'message.assistant',
      data: { parts: ids.map((call_id) => ({ type: 'tool_call', call_id, name: 't', input: {} })) },
    },
    ...ids
      .map((call_id, n) => ({ type: 'tool.completed', data: { call_id, status: 'ok', output: outputs[n] } }))
      .toReversed(),
  ];
}

test('a cut parts no call from its result, drops nothing, and leaves what fits', async () => {
  const rounds = fc.array(
    fc.oneof(
      text.map((said) => said.slice(0, 200)),
      fc.array(text, { minLength: 1, maxLength: 6 }),
    ),
    { minLength: 2, maxLength: 30 },
  );
  await fc.assert(
    fc.property(rounds, fc.integer({ min: 2000, max: 16_000 }), (given, window) => {
      const history = numbered(
        given.flatMap((round, n) => (typeof round === 'string' ? [user(round)] : toolRound(round, n))),
      );
      const budget = budgetOf(
        { window, density: 1.25, fixed: 300, maxOutput: 8192 },
        CompactionOptions.parse({}),
      );
      const whole = conversationOf(standing(history), budget.caps);
      const cut = chooseCut(standing(history), budget, true);
      const after = cut ? numbered([...history, compacted(cut.through_seq, '')]) : history;
      const kept = conversationOf({ events: standing(after).events }, budget.caps);

      expect([...(cut?.rounds.flat() ?? []), ...kept]).toEqual(whole);
      expect(kept[0]?.role).not.toBe('tool');
      for (const [first, second] of cut?.rounds ?? [])
        expect(second?.results.length ?? 0).toBe(toolCallsOf(first.parts).length);
      expect(tokensOf(kept) + budget.summary + budget.request).toBeLessThanOrEqual(budget.room);
    }),
    seeded,
  );
});

test('clipping and splitting keep within their tokens and break no character', async () => {
  await fc.assert(
    fc.property(
      fc.array(text, { minLength: 1, maxLength: 5 }),
      fc.integer({ min: 20, max: 900 }),
      (texts, tokens) => {
        const pieces = piecesOf(texts, tokens);
        expect(pieces.join('').replaceAll('\n', '')).toBe(texts.join('').replaceAll('\n', ''));
        for (const piece of [...pieces, clip(texts.join(''), tokens)]) {
          expect(estimateTokens(piece)).toBeLessThanOrEqual(tokens);
          expect(piece.isWellFormed()).toBe(true);
        }
      },
    ),
    seeded,
  );
});

test('after any rewinds and compactions, what stands is what stood at the event rewound to', async () => {
  const actions = fc.array(fc.tuple(fc.constantFrom('say', 'say', 'compact', 'rewind'), fc.nat()), {
    maxLength: 40,
  });
  await fc.assert(
    fc.property(actions, (given) => {
      const events = [];
      const states = [{ summary: undefined, said: [] }];
      for (const [action, pick] of given) {
        const [seq, now] = [states.length, states.at(-1)];
        if (action === 'rewind') {
          events.push(rewound(pick % seq));
          states.push(states[pick % seq]);
        } else if (action === 'compact' && now.said.length > 0) {
          const through = now.said[pick % now.said.length];
          events.push(compacted(through, `summary ${seq}`));
          states.push({ summary: `summary ${seq}`, said: now.said.filter((said) => said > through) });
        } else {
          events.push(user('hello'));
          states.push({ ...now, said: [...now.said, seq] });
        }
      }
      const left = standing(numbered(events));
      expect({ summary: left.compacted?.summary, said: left.events.map(({ seq }) => seq) }).toEqual(
        states.at(-1),
      );
    }),
    seeded,
  );
});
