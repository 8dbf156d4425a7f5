import { steps, useSharedTenon } from '@tenon/testing';
import { describe, expect, test } from 'vitest';

// What real providers have been seen to send, and what they refuse to be sent.

const tenon = useSharedTenon();

const calling = (...deltas) => ({
  events: [
    ...deltas.map((call) => ({ choices: [{ delta: { tool_calls: [call] } }] })),
    { choices: [{ delta: {}, finish_reason: 'tool_calls' }] },
    '[DONE]',
  ],
});
const write = (path) => ({ name: 'write_file', arguments: JSON.stringify({ path, content: 'x' }) });

/** Runs a first answer and then a plain one, and returns what became of the tool calls. */
async function play(first, options = {}) {
  const { api, model } = await tenon.tenant({ script: steps(first, 'done'), ...options });
  const session = await api.session();
  const run = await api.ask(session, 'go');
  expect(model.objections).toEqual([]);
  const dataOf = async (type) => (await api.events(session, type)).map(({ data }) => data);
  return {
    api,
    session,
    run,
    model,
    started: await dataOf('tool.started'),
    completed: await dataOf('tool.completed'),
  };
}

describe('tool calls in a stream', () => {
  test.each([{ index: 0 }, {}])('a new id opens a new call whatever its index (%o)', async (index) => {
    const { started } = await play(
      calling({ ...index, id: 'x', function: write('a') }, { ...index, id: 'y', function: write('b') }),
    );
    expect(started.map(({ input }) => input.path)).toEqual(['a', 'b']);
  });

  test('interleaved fragments find their call by index', async () => {
    const open = (index, id) => ({
      index,
      id,
      function: { name: 'write_file', arguments: '{"content":"x","path":' },
    });
    const close = (index, path) => ({ index, function: { arguments: `"${path}"}` } });
    const { started } = await play(calling(open(0, 'x'), open(1, 'y'), close(0, 'a'), close(1, 'b')));
    expect(started.map(({ input }) => input.path)).toEqual(['a', 'b']);
  });

  test('two objects under one id are an argument error, and nothing runs', async () => {
    const { started, completed } = await play(
      calling({ index: 0, id: 'x', function: write('a') }, { index: 0, function: write('b') }),
    );
    expect(started).toEqual([]);
    expect(completed).toMatchObject([
      { status: 'error', output: expect.stringContaining('not one JSON object') },
    ]);
  });

  test('an empty or null id or name on a later fragment means absent', async () => {
    const { started, model } = await play(
      calling(
        { index: 0, id: 'c7', function: { name: 'list_files', arguments: '{"recur' } },
        { index: 0, id: '', function: { name: null, arguments: 'sive":true}' } },
      ),
    );
    expect(started).toMatchObject([{ name: 'list_files', input: { recursive: true } }]);
    expect(model.requests[1].body.messages.at(-1).tool_call_id).toBe('c7');
  });

  describe.each(['openai', 'anthropic'])('over %s', (protocol) => {
    test('blank arguments are an empty object, which is then validated', async () => {
      const { completed } = await play(
        {
          calls: [
            { name: 'list_files', arguments: '' },
            { name: 'read_file', arguments: '' },
          ],
        },
        { protocol },
      );
      expect(Object.fromEntries(completed.map(({ name, status }) => [name, status]))).toEqual({
        list_files: 'ok',
        read_file: 'error',
      });
    });

    test('cut-off arguments never run and never poison the history', async () => {
      const { started, model, run } = await play(
        { calls: [{ name: 'write_file', arguments: '{"path":"a","content":"half a sent' }] },
        { protocol },
      );
      expect(started).toEqual([]);
      expect(run.output).toBe('done');
      expect(model.requests[1].results[0]).toContain('cut off');
      expect(JSON.stringify(model.requests[1].body)).not.toContain('half a sent');
    });

    test('a tool that the model made up is an error that it can read', async () => {
      const { run, model } = await play({ calls: [{ name: 'no.such tool' }] }, { protocol });
      expect(run.output).toBe('done');
      expect(model.requests[1].results[0]).toContain('no tool named');
    });
  });

  test('a provider id that repeats runs both calls, and is made valid for each later provider', async () => {
    const call = ({ input }) => ({ calls: [{ id: 'grep:0', ...write(input) }] });
    const { api, admin, session } = await tenon
      .tenant({ script: steps(call, 'done') })
      .then(async (tenant) => ({ ...tenant, session: await tenant.api.session() }));
    for (const path of ['a', 'b']) await api.ask(session, path);
    expect((await api.events(session, 'tool.completed')).map(({ data }) => data.status)).toEqual([
      'ok',
      'ok',
    ]);

    for (const [protocol, profile] of [
      ['anthropic'],
      ['openai', 'mistral'],
      ['openai', 'gemini'],
      ['openai', 'deepseek'],
    ]) {
      const next = tenon.provider.serve(() => 'accepted', profile);
      await admin.put('/v1/providers/main', {
        ...(await admin.get('/v1/providers/main')),
        protocol,
        profile,
        base_url: next.url,
      });
      expect((await api.ask(session, 'and you?')).output, next.objections.join()).toBe('accepted');
    }
  });
});

describe('failures inside a 200 stream', () => {
  const half = { choices: [{ delta: { content: 'Half' } }] };
  const failures = {
    'an error object': ['openai', [{ error: { message: 'upstream broke' } }, '[DONE]']],
    'the end marker alone': ['openai', ['[DONE]']],
    'a close with no finish reason': ['openai', [half]],
    'an overload event': [
      'anthropic',
      [{ type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } }],
    ],
  };

  test.each(Object.keys(failures))('%s is retried, and the client ends with the right text', async (name) => {
    const [protocol, events] = failures[name];
    const { api } = await tenon.tenant({
      protocol,
      script: ({ index }) => (index === 0 ? { events } : 'Whole answer.'),
    });
    const stream = await api.stream(`/v1/sessions/${await api.session()}/runs`, {
      input: 'go',
      stream: true,
    });
    expect((await stream.untilEnded()).at(-1).data.output).toBe('Whole answer.');
    expect(stream.text).toBe('Whole answer.');
    expect(stream.ofType('message.reset')).toHaveLength(events.includes(half) ? 1 : 0);
  });

  test('retries are bounded, and the error names the cause', async () => {
    const { api, model } = await tenon.tenant({
      script: () => ({ events: [{ error: { message: 'upstream broke' } }] }),
    });
    expect((await api.ask(await api.session(), 'go')).error).toMatchObject({
      code: 'provider_error',
      message: expect.stringContaining('upstream broke'),
    });
    expect(model.requests).toHaveLength(3);
  });

  test('a wrong key is not echoed', async () => {
    const { api } = await tenon.tenant({ provider: { api_key: 'sk-wrong-key-value' } });
    const { error } = await api.ask(await api.session(), 'go');
    expect(error.message).toContain('401');
    expect(error.message).not.toContain('sk-wrong-key-value');
  });
});

describe('what a provider needs back', () => {
  const listing = { calls: [{ name: 'list_files' }] };

  test.each(['reasoning', 'reasoning_content'])(
    'reasoning sent as %s is kept and echoed under that name',
    async (field) => {
      const { events } = calling({ index: 0, id: 'x', function: { name: 'list_files' } });
      const { model } = await play({ events: [{ choices: [{ delta: { [field]: 'Hmm.' } }] }, ...events] });
      expect(model.requests[1].body.messages.find(({ role }) => role === 'assistant')[field]).toBe('Hmm.');
    },
  );

  test('DeepSeek gets the field on every assistant message', async () => {
    const { api, session, model } = await play({ ...listing, reasoning: 'Hmm.' }, { vendor: 'deepseek' });
    await api.ask(session, 'again');
    const sent = model.requests[2].body.messages.filter(({ role }) => role === 'assistant');
    expect(sent.map((message) => message.reasoning_content)).toEqual(['Hmm.', '']);
  });

  test('Gemini gets its thought signature, although that came in a delta of its own', async () => {
    const { model } = await play({ calls: [{ name: 'list_files', id: 'g1' }] }, { vendor: 'gemini' });
    expect(model.requests[1].body.messages.at(-2).tool_calls[0].extra_content.google.thought_signature).toBe(
      'signed-g1',
    );
  });

  test('signed thinking is replayed within an epoch, and dropped when the prefix changes', async () => {
    const script = steps(
      {
        calls: [{ name: 'write_file', input: { path: 'a', content: 'x', zeta: 1, alpha: 2 } }],
        reasoning: 'Plan.',
      },
      { text: 'done', reasoning: 'Good.' },
    );
    const { api, admin, model } = await tenon.tenant({ protocol: 'anthropic', script });
    const session = await api.session();
    const thinkingSentAtStartOfRun = async () => {
      expect((await api.ask(session, 'go')).status, model.objections.join()).toBe('completed');
      return model.requests
        .at(-2)
        .body.messages.flatMap(({ content }) => content)
        .filter(({ type }) => type === 'thinking').length;
    };
    const change = async (fields) =>
      admin.put('/v1/agents/default', { ...(await admin.get('/v1/agents/default')), ...fields });

    expect([await thinkingSentAtStartOfRun(), await thinkingSentAtStartOfRun()]).toEqual([0, 2]);
    await change({ instructions: 'Be brief.' });
    expect([await thinkingSentAtStartOfRun(), await thinkingSentAtStartOfRun()]).toEqual([0, 2]);
    await change({ tools: ['write_file'] });
    expect(await thinkingSentAtStartOfRun()).toBe(0);
    await change({ tools: ['*'], instructions: '' });
    expect(await thinkingSentAtStartOfRun()).toBe(0);
  });
});

describe('base URLs', () => {
  test.each([
    ['anthropic', '/v1'],
    ['anthropic', '/v1/'],
    ['anthropic', ''],
    ['anthropic', '/'],
    ['openai', '/v1/'],
    ['openai', '/v1/chat/completions'],
  ])('%s takes a base that ends in "%s"', async (protocol, ending) => {
    const base_url = tenon.provider.serve(() => 'reached').url.replace(/\/v1$/, ending);
    const { api } = await tenon.tenant({ protocol, provider: { base_url } });
    expect((await api.ask(await api.session(), 'go')).output).toBe('reached');
  });

  test.each([
    ['', '/v1/chat/completions'],
    ['/v1beta/openai/', '/v1beta/openai/chat/completions'],
  ])('an error shows the URL that a base ending in "%s" led to', async (path, final) => {
    const { api } = await tenon.tenant({ provider: { base_url: `http://${tenon.provider.host}${path}` } });
    expect((await api.ask(await api.session(), 'go')).error.message).toContain(
      `http://${tenon.provider.host}${final}`,
    );
  });

  test('Tenon’s own gateway is refused as a provider, even if the tenant may reach loopback', async () => {
    const { api } = await tenon.tenant({
      tenant: { egress_allow: ['127.0.0.0/8'] },
      provider: { base_url: tenon.url },
    });
    expect((await api.ask(await api.session(), 'go')).error).toMatchObject({
      code: 'egress_refused',
      message: expect.stringContaining('own servers'),
    });
  });
});
