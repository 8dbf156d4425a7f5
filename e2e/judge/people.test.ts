import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Launched, useSharedTenon } from '@tenon/testing';
import { describe, expect, test } from 'vitest';
import { judgedTenant, reasonOf, standings, waitFor } from './judged.ts';

const tenon = useSharedTenon();

test.concurrent.for(standings)(
  'the board tells people how it goes, and no model, with a judge that is: %s',
  async (standing, { expect }) => {
    const tenant = await judgedTenant(tenon, {
      points: ['board.read'],
      standing,
      answer: () => 'done',
      agent: { features: { board: { wait_ms: waitFor(standing) } } },
      script: ({ system, step }) => {
        if (system.startsWith('You tell someone')) return 'Your note is saved.';
        return step === 0 ? { calls: [{ name: 'write_file', input: { path: 'a', content: 'b' } }] } : 'Done.';
      },
    });
    const session = await tenant.api.session();
    const run = await tenant.api.ask(session, 'Save a note.');
    const [{ data }] = await tenant.api.events(session, 'board.updated');
    expect(data).toEqual(
      standing === 'active'
        ? { text: 'Your note is saved.', phase: 'done' }
        : { text: 'Steps: 1. Changes to files: 1.' },
    );
    expect((await tenant.decision('board.read')).reason).toBe(reasonOf[standing]);

    await tenant.api.ask(session, 'Again.');
    const turns = tenant.model.requests.filter(({ tools }) => tools.length > 0);
    expect(JSON.stringify(turns.at(-1).body)).not.toContain(data.text);
    const { timeline } = await tenant.admin.get(`/v1/activity/${run.id}`);
    const status = { active: 'changed', shadow: 'would_change' }[standing] ?? 'unchanged';
    expect(timeline).toContainEqual(
      expect.objectContaining({ type: 'decision', name: 'board.read', status }),
    );
  },
);

describe('tenon judge eval', () => {
  const risky = { risky: { type: 'boolean', instructions: 'Risky?' } };
  const kind = { kind: { type: 'choice', instructions: 'Which?', criteria: { read: '', write: '' } } };

  async function evaluate(name, text, ...flags) {
    const script = ({ input }) => JSON.parse(input).state.reply ?? 'No idea.';
    const { admin } = await tenon.tenant({ script });
    const file = join(tenon.home, name);
    writeFileSync(file, text);
    const cli = Launched.tenon(['judge', 'eval', file, '--model', 'main:big', ...flags], {
      HOME: tenon.home,
      TENON_URL: tenon.url,
      TENON_KEY: admin.key,
    });
    await cli.exited;
    return cli;
  }

  test('scores each point by the thresholds that runs use', async () => {
    const cases = [
      ...[0.9, 0.1, 0.6].map((share) => ({
        point: 'tool.risk',
        state: { reply: `{"risky": ${share}}` },
        questions: risky,
        expected: { risky: true },
      })),
      { point: 'other', state: { reply: '{"kind": "read"}' }, questions: kind, expected: { kind: 'read' } },
      { point: 'other', state: {}, questions: kind, expected: { kind: 'read' } },
    ];
    const { stdout } = await evaluate(
      'cases.jsonl',
      `\uFEFF${cases.map((each) => JSON.stringify(each)).join('\r\n')}\r\n`,
      '--json',
    );
    expect(JSON.parse(stdout)).toMatchObject({
      scores: [
        {
          point: 'tool.risk',
          right: 1,
          wrong: 1,
          unsure: 1,
          failed: 0,
          brier: expect.closeTo((0.01 + 0.81 + 0.16) / 3),
        },
        { point: 'other', right: 1, failed: 1, brier: null },
      ],
      wrong: [{ line: 2, answer: 0.1 }],
      failed: [{ line: 5 }],
    });
  });

  test('names the line of a label that does not fit its question', async () => {
    const { stderr } = await evaluate(
      'cases.yaml',
      `- state: x\n  questions: ${JSON.stringify(risky)}\n  expected:\n    risky: yes\n`,
    );
    expect(stderr).toContain('cases.yaml:4: expected.risky: Expected true or false.');
  });
});
