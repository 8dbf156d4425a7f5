import { gate, steps, useSharedTenon } from '@tenon/testing';
import { describe, expect, test } from 'vitest';
import { exchanges, filler, isSaving, isSummary, isTurn, withWindow } from './small-model.ts';

const tenon = useSharedTenon();

const summarising =
  (turn = () => 'ok') =>
  (asked) =>
    isSummary(asked) ? `summary-${asked.index}` : isSaving(asked) ? 'Nothing' : turn(asked);
const sent = (asked) => JSON.stringify(asked.body.messages);
const compactions = async (api, session) =>
  (await api.events(session, 'context.compacted')).map(({ data }) => data);
const noTools = { tools: [] };

describe('by itself', () => {
  test('a history that nearly fills the window is summarised in pieces, each of which fits', async () => {
    const script = withWindow(8000, summarising());
    const { api, model } = await tenon.tenant({
      script,
      model: { context: '8k' },
      agent: { ...noTools, instructions: 'Help.' },
    });
    const session = await api.session({ messages: exchanges(60, 200) });
    expect((await api.ask(session, 'and now?')).output).toBe('ok');

    const pieces = model.requests.filter(isSummary);
    const last = model.requests.at(-1);
    expect(script.refused).toEqual([]);
    expect(pieces.length).toBeGreaterThan(2);
    expect(pieces[1].input).toContain('summary-0');
    for (let n = 0; n < 60; n++)
      expect(
        model.requests.filter((asked) => sent(asked).includes(`question-${n}.`)),
        `question ${n}`,
      ).toHaveLength(1);
    expect(last.body.messages.filter(({ role }) => role === 'system')).toHaveLength(1);
    expect(last.userTexts[0]).toContain(`summary-${pieces.at(-1).index}`);
    expect(sent(last)).toContain('question-59.');
    expect(await api.events(session, 'message.user')).toHaveLength(61);
    expect(await compactions(api, session)).toMatchObject([{ trigger: 'auto', method: 'summary' }]);
  });

  test('a run that outgrows the window keeps its request, and counts its steps on', async () => {
    const script = withWindow(
      4000,
      summarising(() => ({ text: [filler(300)], calls: [{ name: 'list_files' }] })),
    );
    const agent = { tools: ['list_files'], limits: { max_steps: 15 } };
    const { api, model } = await tenon.tenant({ script, model: { context: 4000 }, agent });
    const session = await api.session();
    expect((await api.ask(session, 'count the files')).error.code).toBe('step_limit');

    const turns = model.requests.filter(isTurn);
    expect(turns).toHaveLength(15);
    expect(turns.filter((asked) => !sent(asked).includes('count the files'))).toEqual([]);
    expect((await compactions(api, session)).length).toBeGreaterThan(1);
    expect([...script.refused, ...model.objections]).toEqual([]);
  });

  test.for(['openai', 'anthropic'])('an overflow of an unstated %s window is mended', async (protocol) => {
    const script = withWindow(32_000, summarising());
    const { api } = await tenon.tenant({ protocol, script, agent: noTools });
    const session = await api.session({ messages: exchanges(86, 200) });
    expect((await api.ask(session, 'and now?')).output).toBe('ok');
    expect(script.refused).toHaveLength(1);
    expect(await compactions(api, session)).toMatchObject([{ trigger: 'overflow', method: 'summary' }]);
  });

  test('a model that refuses everything fails the run after a few tries', async () => {
    const { api, model } = await tenon.tenant({ script: withWindow(10, summarising()), agent: noTools });
    const run = await api.ask(await api.session({ messages: exchanges(10, 40) }), 'hello');
    expect(run.error.code).toBe('context_overflow');
    expect(model.requests.filter(isTurn).length).toBeLessThanOrEqual(4);
  });

  test('when no summary can be had, excerpts stand in and the run goes on', async () => {
    const script = (asked) => (isSummary(asked) ? { status: 400, message: 'not today' } : 'ok');
    const { api, model } = await tenon.tenant({ script, model: { context: 8000 }, agent: noTools });
    const session = await api.session({ messages: exchanges(40, 200) });
    expect((await api.ask(session, 'and now?')).output).toBe('ok');
    expect(await compactions(api, session)).toMatchObject([
      { method: 'excerpts', fallback_reason: expect.stringContaining('not today') },
    ]);
    expect(model.requests.at(-1).userTexts[0]).toContain('question-0.');
  });

  test('a message that can never fit is refused unsent, and the session goes on', async () => {
    const script = withWindow(8000, summarising());
    const { api } = await tenon.tenant({ script, model: { context: 8000 }, agent: noTools });
    const session = await api.session();
    const { error } = await api.ask(session, filler(20_000));
    expect(error).toMatchObject({
      code: 'context_overflow',
      message: expect.stringContaining('8000 tokens'),
    });
    expect((await api.ask(session, 'never mind')).output).toBe('ok');
    expect(script.refused).toEqual([]);
  });

  test('a large result is shown by its two ends, the same at each step, and stored whole', async () => {
    const script = steps({ calls: [{ name: 'read_file', input: { path: 'log' } }] }, 'ok');
    const agent = { features: { compaction: { max_result_tokens: 200 } } };
    const { api, model } = await tenon.tenant({ script, agent });
    await api.tool(await api.session({ workspace: 'w' }), 'write_file', {
      path: 'log',
      content: `first\n${`${filler(12)}\n`.repeat(200)}last`,
    });
    const session = await api.session({ workspace: 'w' });
    await api.ask(session, 'read it');
    await api.ask(session, 'again');

    const [shown] = model.requests[1].results;
    expect(shown).toMatch(/first[^]*characters left out[^]*last/);
    expect(shown.length).toBeLessThan(1000);
    expect(sent(model.requests[3]).startsWith(sent(model.requests[1]).slice(0, -1))).toBe(true);
    expect((await api.events(session, 'tool.completed'))[0].data.output.length).toBeGreaterThan(10_000);
  });

  test('an agent can turn it off, or do without a model', async () => {
    const { api, admin, model } = await tenon.tenant({
      model: { context: 8000 },
      agent: { features: { compaction: false } },
    });
    const session = await api.session({ messages: exchanges(25, 200) });
    await api.ask(session, 'one');
    expect(await compactions(api, session)).toEqual([]);

    await admin.put('/v1/agents/default', { ...noTools, features: { compaction: { summarize: false } } });
    await api.ask(session, 'two');
    expect(await compactions(api, session)).toMatchObject([{ method: 'excerpts' }]);
    expect(model.requests).toHaveLength(2);

    const wrong = await admin.request('PUT', '/v1/agents/default', {
      features: { compaction: { threshold: 7 } },
    });
    expect(wrong.body.error.message).toContain('features.compaction.threshold');
  });
});

describe('on request', () => {
  const compact = (api, session, body = {}) => api.post(`/v1/sessions/${session}/compact`, body);

  test('it follows the instructions, and the session reports its context and cost', async () => {
    const pricing = { input: 1000, output: 1000 };
    const script = summarising();
    const { api, model } = await tenon.tenant({
      script,
      model: { context: '100k', pricing },
      agent: noTools,
    });
    const session = await api.session({ messages: exchanges(5, 200) });
    await api.ask(session, 'hello');
    const before = await api.get(`/v1/sessions/${session}/context`);
    expect(before).toMatchObject({
      model: 'main:big',
      window: 100_000,
      compactions: 0,
      usage: { cost_usd: 0.03 },
    });
    expect(before.tokens).toBeGreaterThan(1000);

    const run = await compact(api, session, { instructions: 'only the decisions' });
    expect(run).toMatchObject({ kind: 'compaction', status: 'completed', output: 'summary-1' });
    expect(run.output_json.tokens_before).toBe(before.tokens);
    expect(model.requests[1].system).toContain('only the decisions');
    expect(await api.get(`/v1/sessions/${session}/context`)).toMatchObject({
      tokens: run.output_json.tokens_after,
      messages: 1,
      compactions: 1,
      usage: { cost_usd: 0.06 },
    });

    expect(await compact(api, session)).toMatchObject({ status: 'completed', output_json: null });
    await api.ask(session, 'next');
    expect(sent(model.requests[2])).toContain('summary-1');
    expect(sent(model.requests[2])).not.toContain('question-');
  });

  test('a claim loads nothing of what was compacted, and a fork inherits the summary', async () => {
    const { id, api, model } = await tenon.tenant({ script: summarising(), agent: noTools });
    const session = await api.session({ messages: exchanges(50, 4) });
    await compact(api, session);
    const [{ history }] = await tenon.sql(
      'select load_history($2, 1000) as history where enter_scope($1, $3)',
      [id, session, ['tenant']],
    );
    expect(history.map(({ type }) => type)).toEqual(['context.compacted']);

    await api.ask((await api.post(`/v1/sessions/${session}/fork`)).id, 'hello');
    expect(sent(model.requests.at(-1))).toContain('summary-0');
    await api.ask((await api.post(`/v1/sessions/${session}/fork`, { through_seq: 100 })).id, 'hello');
    expect(sent(model.requests.at(-1))).toContain('question-0.');
  });

  test('it never overlaps a run, and loses no message that arrives meanwhile', async () => {
    const [answering, summing] = [gate(), gate()];
    const script = (asked) => ({
      text: isSummary(asked) ? [summing, 'the summary'] : [answering, 'an answer'],
    });
    const { api, model } = await tenon.tenant({ script, agent: noTools });
    const session = await api.session();
    await api.post(`/v1/sessions/${session}/runs`, { input: 'first' });
    expect((await api.request('POST', `/v1/sessions/${session}/compact`)).status).toBe(409);

    await compact(api, session, { when_busy: 'queue', wait: false });
    answering.open();
    await expect.poll(() => model.requests).toHaveLength(2);
    expect(model.requests[1].input).toContain('an answer');
    const late = await api.post(`/v1/sessions/${session}/runs`, { input: 'second', when_busy: 'steer' });
    summing.open();
    expect((await api.settled(late.id)).status).toBe('completed');
    expect(sent(model.requests[2])).toMatch(/the summary.*second/);
  });

  test('a cancelled one changes nothing', async () => {
    const script = (asked) => (isSummary(asked) ? { text: [gate()] } : 'ok');
    const { api, model } = await tenon.tenant({ script, agent: noTools });
    const session = await api.session({ messages: exchanges(2, 4) });
    const { id } = await compact(api, session, { wait: false });
    await expect.poll(() => model.requests).toHaveLength(1);
    expect((await api.post(`/v1/runs/${id}/cancel`)).status).toBe('cancelled');
    await api.ask(session, 'hello');
    expect(sent(model.requests[1])).toContain('question-0.');
  });

  test('thinking that was signed before a compaction is not replayed after it', async () => {
    const script = summarising(({ index }) => ({ reasoning: `thought-${index}`, text: [filler(400)] }));
    const agent = { ...noTools, features: { compaction: { max_tokens: 3000 } } };
    const { api, model } = await tenon.tenant({ protocol: 'anthropic', script, agent });
    const session = await api.session();
    while (!model.requests.some(isSummary)) await api.ask(session, 'go on');
    await api.ask(session, 'go on');

    const [before, after, next] = model.requests.filter(isTurn).slice(-3);
    expect(sent(before)).toContain('signature');
    expect(sent(after)).toContain('"assistant"');
    expect(sent(after)).not.toContain('signature');
    expect(sent(next)).toContain('signature');
  });
});

test('each turn of a long session is sent every earlier message, once and in order', async () => {
  const { api, model } = await tenon.tenant({
    script: ({ index }) => `answer-${20 + index}.`,
    agent: noTools,
  });
  const session = await api.session({ messages: exchanges(20, 200) });
  const ask = (n, more) => api.post(`/v1/sessions/${session}/runs`, { input: `question-${n}.`, ...more });
  await api.settled((await ask(20)).id);
  await ask(21);
  await api.settled((await ask(22, { when_busy: 'queue' })).id);
  for (const n of [23, 24]) await api.ask(session, `question-${n}.`);
  const all = Array.from({ length: 25 }, (_, n) => [`question-${n}`, `answer-${n}`]).flat();
  expect(sent(model.requests.at(-1)).match(/(question|answer)-\d+/g)).toEqual(all.slice(0, -1));
});

describe('with a rewind', () => {
  // A replica remembers the longer history from one turn to the next.
  test.each([0, 20])(
    'going back before a compaction brings the messages back, and undoing that brings the summary back (%i earlier exchanges)',
    async (earlier) => {
      const { api, model } = await tenon.tenant({ script: summarising(), agent: noTools });
      const session = await api.session({ messages: exchanges(earlier, 200) });
      const rewind = (body) => api.post(`/v1/sessions/${session}/rewind`, body);
      const seenWith = async (input) => {
        await api.ask(session, input);
        return sent(model.requests.at(-1))
          .match(/said-\w+|summary-/g)
          .join();
      };
      await seenWith('said-one');
      const { id } = await api.ask(session, 'said-two');
      await api.post(`/v1/sessions/${session}/compact`);
      expect(await seenWith('said-three')).toBe('summary-,said-three');

      await rewind({ run_id: id });
      expect(await seenWith('said-four')).toBe('said-one,said-four');
      await rewind({ undo: true });
      expect(await seenWith('said-five')).toBe('summary-,said-three,said-five');
      await rewind({});
      await rewind({});
      expect(await seenWith('said-six')).toBe('summary-,said-six');
    },
  );
});

describe('saving what should last', () => {
  const save = { calls: [{ name: 'memory_save', input: { content: 'Ann deploys on Fridays.' } }] };
  const agent = { tools: ['memory_save'] };
  const saved = async (api) =>
    (await api.post('/v1/memories/search', { query: 'Fridays', mode: 'keyword' })).data;

  test('it comes before the summary, stays out of the conversation, and is not repeated after a crash', async () => {
    let summary = { text: [gate()] };
    const script = (asked) => (isSaving(asked) ? save : isSummary(asked) ? summary : 'ok');
    const { api, model } = await tenon.tenant({ script, agent });
    const ann = api.as('ann');
    const session = await ann.session({ messages: exchanges(2, 4) });
    const { id } = await ann.post(`/v1/sessions/${session}/compact`, { wait: false });
    await expect.poll(() => model.requests).toHaveLength(2);
    expect(model.requests[0]).toMatchObject({
      tools: ['memory_save'],
      input: expect.stringContaining('question-0'),
    });

    summary = 'the summary';
    await tenon.restart('SIGKILL');
    expect(await ann.settled(id)).toMatchObject({ status: 'completed', output: 'the summary' });
    expect(model.requests.filter(isSaving)).toHaveLength(1);
    expect(await saved(ann)).toMatchObject([{ scope: 'user' }]);
    await ann.ask(session, 'hello');
    expect(sent(model.requests.at(-1))).not.toContain('memory_save');
  });

  test('it is left out where the agent would have to ask', async () => {
    const script = (asked) => (isSaving(asked) ? save : 'the summary');
    const permissions = { mode: 'allow', ask: ['memory_save'] };
    const { api, model } = await tenon.tenant({ script, agent: { ...agent, permissions } });
    const session = await api.session({ messages: exchanges(2, 4) });
    expect((await api.post(`/v1/sessions/${session}/compact`)).status).toBe('completed');
    expect(model.requests.filter(isSaving)).toEqual([]);
    expect(await saved(api)).toEqual([]);
  });
});
