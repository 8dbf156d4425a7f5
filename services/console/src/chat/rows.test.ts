import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { toRows } from './rows.ts';
import { asPlainOutput, inputAsCode } from './tool-text.ts';

const said = (events) => toRows(events).flatMap((row) => (row.type === 'user' ? [row.message.text] : []));

test('after any rewinds, the transcript is what it was at the point gone back to, also when only its end is loaded', async () => {
  await fc.assert(
    fc.property(
      fc.array(fc.option(fc.nat(), { freq: 2 }), { maxLength: 30 }),
      fc.nat(30),
      (moves, skipped) => {
        const states = [[]];
        const events = moves.map((move, before) => {
          const seq = before + 1;
          states.push(move === null ? [...states[before], seq] : states[move % seq]);
          return move === null
            ? { seq, type: 'message.user', data: { text: seq } }
            : { seq, type: 'session.rewound', data: { to_seq: move % seq } };
        });
        expect(said(events.slice(skipped))).toEqual(states.at(-1).filter((seq) => seq > skipped));
      },
    ),
    { seed: 1 },
  );
});

test('a child agent’s question shows until it is answered', () => {
  const data = { approval_id: 'apr_1', call_id: 'call_of_child', name: 'exec', input: {} };
  const asked = { seq: 1, type: 'approval.requested', run_id: 'run_1', data };
  expect(toRows([asked])).toMatchObject([{ type: 'tool', run: 'run_1', approval: data }]);
  expect(toRows([asked, { seq: 2, type: 'approval.resolved', data }])).toEqual([]);
});

test('an approval shows characters that hide or reorder text, and every argument', () => {
  expect(inputAsCode({ command: 'ls \u202Etxt.sh\u200B\r\n\tpwd' }).code).toBe(
    'ls \\u{202e}txt.sh\\u{200b}\\u{d}\n\tpwd',
  );
  expect(JSON.parse(inputAsCode({ command: 'ls', background: true }).code)).toEqual({
    command: 'ls',
    background: true,
  });
});

test('output loses its colour codes and overwritten progress, and nothing else', () => {
  expect(asPlainOutput('10%\r\u001B[1;32m100%\u001B[0m\r\n[ok]\n\t[1m')).toBe('100%\n[ok]\n\t[1m');
});
