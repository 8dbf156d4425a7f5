import { useSharedTenon } from '@tenon/testing';
import { describe, expect, test } from 'vitest';
import { call, delegate, taskOf } from './family.ts';

const tenon = useSharedTenon();

const isCheck = ({ system }) => system.startsWith('Check whether an agent');
const verdict = (fields) => JSON.stringify({ progress: true, reason: 'Seen.', ...fields });
const todo = (input) => call('todo', input);

/** The agent gives these answers in order, or follows this script. */
async function conversation(answers, checker = () => verdict({ met: true }), agent = {}) {
  const script = (asked) => {
    if (isCheck(asked)) return checker(asked);
    return typeof answers === 'function' ? answers(asked) : (answers.shift() ?? 'Done.');
  };
  const { api, model } = await tenon.tenant({ script, agent, provider: { models: { big: {}, small: {} } } });
  const session = await api.session();
  const frame = (of = session) => api.get(`/v1/sessions/${of}/frame`);
  const dataOf = async (type) => (await api.events(session, type)).map(({ data }) => data);
  const ask = (input, body) => api.ask(session, input, body);
  return { api, model, session, frame, dataOf, ask };
}

describe.concurrent('the task frame', () => {
  test('takes only the user’s own words as constraints, and keeps the user’s items', async () => {
    const { ask, frame, dataOf } = await conversation([
      todo({ constraints: ['Keep the API stable'] }),
      todo({ drop: [1] }),
      todo({ tick: [9] }),
      todo({ goal: 'Port it', constraints: ['never touch the API'], add: ['It builds'], tick: [2] }),
    ]);
    await ask('Port it, and never touch\nthe API.', { acceptance: ['Tests pass'] });
    expect((await dataOf('tool.completed')).map(({ output }) => output)).toEqual([
      expect.stringContaining('the user did not write "Keep the API stable"'),
      expect.stringContaining('item 1 is the user’s'),
      expect.stringContaining('no item 9'),
      expect.stringContaining('1. [ ] Tests pass\n2. [x] It builds'),
    ]);
    expect(await frame()).toMatchObject({ goal: 'Port it', constraints: ['never touch the API'] });
  });

  test('survives compactions, and follows rewinds and forks', async () => {
    const { api, session, ask, frame, model } = await conversation(['One.', todo({ tick: [1] })], undefined, {
      features: { compaction: { summarize: false } },
    });
    await ask('first', { constraints: ['No sudo'], acceptance: ['A'] });
    const before = await frame();
    const ticking = await ask('second');
    for (const input of ['third', 'fourth']) {
      await api.post(`/v1/sessions/${session}/compact`, {});
      await ask(input);
    }
    expect(model.requests.at(-1).userTexts[0]).toMatch(
      /<\/earlier_conversation>[^]*- No sudo[^]*1\. \[x\] A/,
    );
    const after = await frame();
    expect(after.items).toEqual([{ id: 1, text: 'A', done: true, by: 'user' }]);
    expect(await frame((await api.post(`/v1/sessions/${session}/fork`, {})).id)).toEqual(after);

    await api.post(`/v1/sessions/${session}/rewind`, { run_id: ticking.id });
    expect(await frame()).toEqual(before);
    await api.post(`/v1/sessions/${session}/rewind`, { undo: true });
    expect(await frame()).toEqual(after);
  });

  test('gives its constraints to children', async () => {
    const { ask, model } = await conversation([delegate('help')]);
    await ask('go', { constraints: ['No sudo'], acceptance: ['Secret plan'] });
    const shown = model.requests.find((asked) => taskOf(asked) === 'help').userTexts.join();
    expect(shown).toContain('- No sudo');
    expect(shown).not.toContain('Secret plan');
  });
});

describe.concurrent('goal mode', () => {
  const goal = { goal: 'The script prints 42' };

  test('goes on until the checker finds the goal met on the evidence', async () => {
    const { ask, model, dataOf } = await conversation(
      ['Surely it works.', call('exec', { command: 'echo $((6 * 7))' }), 'It does.'],
      ({ input }) =>
        input.includes('Result (ok): 42')
          ? `\`\`\`json\n${verdict({ met: true })}\n\`\`\``
          : verdict({ met: false, reason: 'No proof.', next: 'Run it.' }),
      { features: { goal: { model: 'main:small' } } },
    );
    const run = await ask('go', goal);
    expect(run).toMatchObject({ status: 'completed', output: 'It does.', usage: { output_tokens: 50 } });
    expect(model.requests.map(({ body }) => body.model)).toEqual(['big', 'small', 'big', 'big', 'small']);
    expect(model.requests[2].input).toBe('The goal is not met yet. No proof.\nNext: Run it.');
    expect((await dataOf('goal.checked')).map(({ met }) => met)).toEqual([false, true]);

    await ask('thanks');
    expect(model.requests.filter(isCheck)).toHaveLength(2);
  });

  test('overrules a checker that passes an unticked item, or a change that was never run', async () => {
    const { ask, dataOf } = await conversation([
      call('write_file', { path: 'a.sh', content: 'echo 42' }),
      'Done.',
      call('exec', { command: 'bash a.sh' }),
      'Done.',
      todo({ tick: [1] }),
    ]);
    expect((await ask('go', { ...goal, acceptance: ['It prints'] })).status).toBe('completed');
    expect((await dataOf('goal.checked')).map(({ met, reason }) => [met, reason])).toEqual([
      [false, 'Item 1 is not ticked: "It prints". Files were changed, and nothing has been run since.'],
      [false, 'Item 1 is not ticked: "It prints".'],
      [true, 'Seen.'],
    ]);
  });

  const unmet = () => verdict({ met: false });
  const busy = ({ step, index }) => (step === 0 ? call('read_file', { path: `f${index}` }) : 'Done.');
  const circling = ({ step }) => (step === 0 ? call('list_files', {}) : 'Done.');

  test('a later run with the same goal answers for an earlier one’s change, and can tick its items', async () => {
    const write = call('write_file', { path: 'a.txt', content: 'a' });
    const answers = [
      write,
      'Done.',
      'Done.',
      todo({ tick: [1] }),
      'Done.',
      call('exec', { command: 'true' }),
    ];
    const { ask, dataOf } = await conversation(answers, undefined, {
      tools: ['write_file', 'exec'],
      features: { goal: { max_continuations: 1 } },
    });
    expect((await ask('go', { goal: 'Ship it', acceptance: ['A'] })).status).toBe('failed');
    expect((await ask('again', { goal: 'Ship it' })).status).toBe('completed');
    expect((await dataOf('goal.checked')).map(({ met }) => met)).toEqual([false, false, false, true]);
  });

  test.for([
    ['idle', 'it uses no tool', () => 'Done.', unmet, {}, 2],
    ['stalled', 'it repeats its calls', circling, unmet, {}, 3],
    ['stalled', 'the checker sees no progress', busy, () => verdict({ met: false, progress: false }), {}, 2],
    ['continuations', 'they are used up', busy, unmet, { max_continuations: 3 }, 4],
    ['time', 'it never pauses', () => call('list_files', {}), unmet, { max_minutes: 0.0001 }, 0],
    ['unchecked', 'the checker talks nonsense', busy, () => 'Yes!', {}, 0],
  ])('stops with the reason "%s" when %s', async ([reason, , script, checker, options, checks]) => {
    const { ask, dataOf } = await conversation(script, checker, { features: { goal: options } });
    expect((await ask('go', goal)).error).toMatchObject({ code: 'goal_not_met', details: { reason } });
    expect(await dataOf('goal.checked')).toHaveLength(checks);
  });

  test('refuses a goal that is empty, or would steer another run', async () => {
    const { api, session } = await conversation([]);
    for (const body of [{ goal: ' ' }, { ...goal, when_busy: 'steer' }]) {
      const answer = await api.request('POST', `/v1/sessions/${session}/runs`, { input: 'go', ...body });
      expect([answer.status, answer.body.error.message]).toEqual([400, expect.stringContaining('goal')]);
    }
  });
});
