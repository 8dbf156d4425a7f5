import { steps, useSharedTenon } from '@tenon/testing';
import { describe, expect, test } from 'vitest';

const tenon = useSharedTenon();
const MiB = 1024 * 1024;

describe.each(['openai', 'anthropic'])('awkward text over %s', (protocol) => {
  test('a NUL and a lone surrogate are replaced, wherever they come from', async () => {
    const awkward = 'a\0b\ud83dc';
    const script = steps(
      { calls: [{ name: 'write_file', input: { path: 'f', content: awkward, [awkward]: 1 } }] },
      ({ input }) => ({ text: [input, awkward, '\ud83d', '\ude00'] }),
    );
    const { api } = await tenon.tenant({ protocol, script });
    const session = await api.session({ title: awkward, metadata: { [awkward]: awkward } });
    const clean = 'a\ufffdb\ufffdc';
    expect((await api.ask(session, awkward)).output).toBe(`${clean}${clean}😀`);
    expect(await api.get(`/v1/sessions/${session}`)).toMatchObject({
      title: clean,
      metadata: { [clean]: clean },
    });
    expect((await api.tool(session, 'read_file', { path: 'f' })).output).toBe(clean);
  });

  test('1 MiB of Chinese text goes there and back, and so does the 3 MB history that it leaves', async () => {
    const text = '备份数据库'.repeat(Math.floor(MiB / 15));
    const script = ({ input, userTexts }) => ({
      text: [input === 'count' ? String(userTexts.join('').length) : input],
    });
    const { api } = await tenon.tenant({ protocol, script, model: { context: '10M' } });
    const session = await api.session({
      messages: [
        { role: 'user', content: text },
        { role: 'assistant', content: 'ok' },
      ],
    });
    const stream = await api.stream(`/v1/sessions/${session}/runs`, { input: text, stream: true });
    expect((await stream.untilEnded()).at(-1).data.output === text).toBe(true);
    expect((await api.ask(session, 'count')).output).toBe(String(text.length * 2 + 5));
  });
});

describe('bad input', () => {
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);

  test.each([
    ['broken JSON', '{"input": ', 400, 'not valid JSON'],
    ['bytes that are not UTF-8', Buffer.from('{"input":"\xff"}', 'latin1'), 400, 'utf-8'],
    ['no body', undefined, 400, 'input'],
    ['a body that is no object', '"hello"', 400, 'expected object'],
    ['a blank message', { input: ' \n' }, 400, 'input: The message is empty'],
    ['an unknown field', { input: 'hi', strem: true }, 400, 'strem'],
    ['a wrong value', { input: 'hi', when_busy: 'later' }, 400, 'when_busy'],
    ['a wrong part', { input: [{ type: 'text', text: 7 }] }, 400, 'input.0.text'],
    ['a message past 1 MiB', { input: 'x'.repeat(MiB + 1) }, 413, '1 MiB'],
    ['400,000 Chinese characters', { input: '备'.repeat(400_000) }, 413, '1 MiB'],
    ['a body past 32 MiB', Buffer.alloc(32 * MiB + 1, 32), 413, '32 MiB'],
    ['65 levels', `{"input":${nested(64)}}`, 400, '64 levels'],
    ['a million levels', nested(1_000_000), 400, '64 levels'],
  ])('%s is refused with its cause, and nothing is stored', async (_name, body, status, cause) => {
    const { api, id } = await tenon.tenant();
    const answer = await api.request('POST', `/v1/sessions/${await api.session()}/runs`, body);
    expect(answer).toMatchObject({
      status,
      body: {
        error: { message: expect.stringContaining(cause), request_id: answer.headers.get('x-request-id') },
      },
    });
    expect(
      await tenon.sql(
        'select from runs where tenant_id = $1 union all select from events where tenant_id = $1',
        [id],
      ),
    ).toEqual([]);
  });

  test.each([
    ['/v1/sessions/%00', 404],
    ['/v1/sessions/%ff', 400],
    ['/v1/sessions?limit=501', 400],
    ['/v1/sessions?limit=1&limit=2', 400],
    ['/v1/sessions?cursor=%00', 200],
    ['/v1/sessions/x/events?after=99999999999', 400],
    ['/v1/runs/x?wait=soon', 400],
    ['/v1/ws', 400],
    ['/v1/nothing', 404],
  ])('GET %s answers %i', async (path, status) => {
    const { api } = await tenon.tenant();
    const answer = await api.request('GET', path);
    expect(answer.status).toBe(status);
    expect(answer.body).toHaveProperty(status === 200 ? 'data' : 'error.request_id');
  });

  test('JSON is read with a byte order mark, and as curl -d labels it', async () => {
    const { api } = await tenon.tenant();
    const form = { 'content-type': 'application/x-www-form-urlencoded' };
    expect((await api.post('/v1/sessions', '\ufeff{"title": "ok"}\r\n', form)).title).toBe('ok');
  });

  test('a WebSocket outlives a bad frame, and is closed for a bad key', async () => {
    const { api } = await tenon.tenant();
    const socket = await api.socket();
    socket.send({ type: 'run', id: 'a', session_id: 'x' });
    socket.send({ type: 'subscribe', id: 'b', session_id: '> *' });
    socket.send({ type: 'ping', id: 'c' });
    await expect
      .poll(() => socket.events.slice(1).map(({ id, error }) => [id, error?.code]))
      .toEqual([
        ['a', 'invalid_request'],
        ['b', 'not_found'],
        ['c', undefined],
      ]);
    socket.close();

    const stranger = await new api.constructor(api.url, 'wrong').socket();
    expect(await stranger.untilEnded()).toMatchObject([{ error: { code: 'unauthenticated' } }]);
  });

  test('a WebSocket cannot follow another user’s session', async () => {
    const { api } = await tenon.tenant();
    const session_id = await api.as('ann').session();
    const socket = await api.as('bob').socket();
    socket.send({ type: 'subscribe', session_id });
    socket.send({ type: 'run', session_id, input: 'hi' });
    await api.as('ann').ask(session_id, 'private');
    socket.send({ type: 'ping' });
    await expect
      .poll(() => socket.events.map(({ type }) => type))
      .toEqual(['result', 'error', 'error', 'result']);
    socket.close();
  });
});
