import { gate, steps, useSharedTenon } from '@tenon/testing';
import { describe, test } from 'vitest';
import { judgedTenant, reasonOf, standings, waitFor } from './judged.ts';

const tenon = useSharedTenon();

const write = (content) => ({ calls: [{ name: 'write_file', input: { path: 'a.txt', content } }] });
/** Answers its requests with these in turn, and then with the last thing that it was told. */
const inTurn =
  (...answers) =>
  ({ index, input }) =>
    answers[index] ?? input;
const ask = async ({ api }) => api.ask(await api.session(), 'Do it.');

describe.concurrent.for(standings)('with a judge that is: %s', (standing) => {
  const active = standing === 'active';
  const judged = (points, feature, { options, ...rest }) =>
    judgedTenant(tenon, {
      ...rest,
      points,
      standing,
      agent: { features: { [feature]: { wait_ms: waitFor(standing), ...options } } },
    });

  test('the model is told what kind of request it has', async ({ expect }) => {
    const tenant = await judged(['input.preflight'], 'preflight', {
      script: inTurn(),
      answer: () => 'unclear',
    });
    expect((await ask(tenant)).output).toMatch(active ? /Ask the user one short question/ : /^Do it\.$/);
    expect((await tenant.decision('input.preflight')).reason).toBe(reasonOf[standing]);
  });

  test('the model is told what a message that steers it wants', async ({ expect }) => {
    const held = gate();
    const script = inTurn({ text: ['Working.', held], calls: [{ name: 'list_files' }] });
    const tenant = await judged(['input.interjection'], 'interjection', { script, answer: () => 'later' });
    const session = await tenant.api.session();
    const run = tenant.api.ask(session, 'Do it.');
    await expect.poll(() => tenant.model.requests.length).toBe(1);
    await tenant.api.post(`/v1/sessions/${session}/runs`, { input: 'And the docs.', when_busy: 'steer' });
    held.open();
    expect((await run).output).toMatch(active ? /Finish the work under way first/ : /^And the docs\.$/);
    expect((await tenant.decision('input.interjection')).reason).toBe(reasonOf[standing]);
  });

  test('a drift from the task is pointed out', async ({ expect }) => {
    const tenant = await judged(['turn.drift'], 'monitor', {
      script: inTurn(write('1'), write('2'), write('3')),
      answer: ({ id }) => (id === 'drift' ? 0.9 : 0.1),
      options: { every: 3 },
    });
    expect((await ask(tenant)).output).toMatch(active ? /do not serve the user’s request/ : /^Do it\.$/);
    expect((await tenant.decision('turn.drift')).reason).toBe(reasonOf[standing]);
    expect(tenant.judge.requests).toHaveLength(1);
  });

  test('a loop is pointed out by rule, and a dead end gets the proposal of a rewind', async ({ expect }) => {
    const tenant = await judged(['turn.drift', 'turn.rewind'], 'monitor', {
      script: inTurn(write('1'), write('1'), write('1')),
      answer: () => 0.9,
    });
    const { output, session_id } = await ask(tenant);
    expect(output).toContain(active ? '/rewind' : 'You are repeating yourself');
    expect(await tenant.api.events(session_id, 'rewind.proposed')).toHaveLength(active ? 1 : 0);
    expect((await tenant.decision('turn.rewind')).reason).toBe(reasonOf[standing]);
  });

  test('a judge cannot excuse a loop that the rule has found', async ({ expect }) => {
    const script = inTurn(write('1'), write('1'), write('1'));
    const tenant = await judged(['turn.drift'], 'monitor', { script, answer: () => 0.1 });
    expect((await ask(tenant)).output).toContain('You are repeating yourself');
  });

  test('an agent that says it is done and has not checked is sent back, once', async ({ expect }) => {
    const script = inTurn(write('1'), 'Done.');
    const tenant = await judged(['turn.completion'], 'completion', { script, answer: () => 0.9 });
    expect((await ask(tenant)).output).toMatch(
      active ? /Check it now.*nothing has been run since/ : /^Done\.$/,
    );
    expect((await tenant.decision('turn.completion')).reason).toBe(reasonOf[standing]);
    expect(tenant.model.requests).toHaveLength(active ? 3 : 2);
  });

  test('an agent that stops halfway goes on, twice at most', async ({ expect }) => {
    const script = () => 'Next I will run the tests.';
    const tenant = await judged(['turn.continue'], 'continuation', { script, answer: () => 0.9 });
    expect((await ask(tenant)).status).toBe('completed');
    expect(tenant.model.requests).toHaveLength(active ? 3 : 1);
    expect((await tenant.decision('turn.continue')).reason).toBe(reasonOf[standing]);
  });

  test('a child gets the agent and the model that suit its task', async ({ expect }) => {
    const parent = steps(
      { calls: [{ name: 'delegate', input: { tasks: [{ input: 'List the files.' }] } }] },
      ({ results }) => results[0],
    );
    const tenant = await judged(['delegate.routing'], 'child_routing', {
      script: (asked) =>
        asked.userTexts.join().includes('Do it.')
          ? parent(asked)
          : `${asked.body.model}, scout: ${asked.system.includes('You scout')}`,
      provider: { models: { big: {}, cheap: {} } },
      answer: ({ id, criteria }) =>
        id === 'role' ? Object.keys(criteria).find((key) => criteria[key].startsWith('scout')) : 0.2,
    });
    await tenant.admin.put('/v1/agents/scout', { description: 'Finds things.', instructions: 'You scout.' });
    await tenant.admin.patch('/v1/settings', { models: { fast: 'main:cheap' } });
    expect((await ask(tenant)).output).toContain(active ? 'cheap, scout: true' : 'big, scout: false');
    expect((await tenant.decision('delegate.routing')).reason).toBe(reasonOf[standing]);
  });

  test('an answer that breaks a rule is cut off while it streams, and given again', async ({ expect }) => {
    const start = 'Bonjour. '.repeat(30);
    const never = active ? [new Promise(() => {})] : [];
    const tenant = await judged(['output.drift'], 'output_rules', {
      script: inTurn({ text: [start, ...never, 'Fin.'] }, 'Hello.'),
      answer: (_, state) => (state.piece_of_an_answer.includes('Bonjour') ? 0.9 : 0.1),
      options: { rules: ['Answer in English.'], segment_chars: 200 },
    });
    const stream = await tenant.api.stream(`/v1/sessions/${await tenant.api.session()}/runs`, {
      input: 'Hi.',
      stream: true,
    });
    expect((await stream.until('run.completed')).data.output).toBe(active ? 'Hello.' : `${start}Fin.`);
    expect(stream.ofType('message.reset')).toHaveLength(active ? 1 : 0);
    expect(tenant.model.requests.at(-1).input.includes('"Answer in English."')).toBe(active);
    expect((await tenant.decision('output.drift')).reason).toBe(reasonOf[standing]);
  });
});

test.for([
  ['active', 'late'],
  ['shadow', 'shadow'],
])('a run ends before a slow judge in %s has answered', async ([standing, reason], { expect }) => {
  const slow = gate();
  const tenant = await judgedTenant(tenon, {
    script: () => 'Next I will run the tests.',
    points: ['turn.continue'],
    standing,
    heldBy: slow,
    answer: () => 0.9,
    agent: { features: { continuation: { wait_ms: standing === 'active' ? 200 : 30_000 } } },
  });
  expect((await ask(tenant)).status).toBe('completed');
  slow.open();
  // Only an answer that was still awaited can differ.
  expect(await tenant.decision('turn.continue')).toMatchObject({ reason, differs: true });
  expect(tenant.model.requests).toHaveLength(1);
});

test('an answer too short to be cut off is withdrawn at its end, and paid for', async ({ expect }) => {
  const tenant = await judgedTenant(tenon, {
    script: () => 'Bonjour.',
    points: ['output.drift'],
    standing: 'active',
    answer: () => 0.9,
    agent: { features: { output_rules: { rules: ['Answer in English.'], wait_ms: 30_000 } } },
  });
  const { usage, session_id } = await ask(tenant);
  expect(await tenant.api.events(session_id, 'message.assistant')).toHaveLength(1);
  expect([tenant.model.requests.length, usage.output_tokens]).toEqual([3, 30]);
});

test('a run that has used its last step keeps its answer, whatever the judge says', async ({ expect }) => {
  const tenant = await judgedTenant(tenon, {
    script: () => 'Next I will run the tests.',
    points: ['turn.continue'],
    standing: 'active',
    answer: () => 0.9,
    agent: { limits: { max_steps: 1 } },
  });
  expect((await ask(tenant)).status).toBe('completed');
});
