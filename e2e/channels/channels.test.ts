import { steps, useSharedTenon } from '@tenon/testing';
import { describe, test } from 'vitest';
import { FakeDingTalk } from './fake-dingtalk.ts';
import { FakeSlack, slackTokens } from './fake-slack.ts';
import { forbiddenHost, until } from './platform.ts';
import { asking, repeatResults } from './scripts.ts';
import { useStages } from './stage.ts';

const tenon = useSharedTenon();
const { withSlack, withDingTalk } = useStages(tenon);

describe.concurrent('a channel', () => {
  test('keeps its secrets and its path, and names what is wrong with it', async ({ expect }) => {
    const { admin, inlet } = await withSlack();
    const read = await admin.get('/v1/channels/chat');
    expect(read.slack.bot_token).toBe('${secret:channels.chat.slack.bot_token}');
    expect(await admin.put('/v1/channels/chat', { ...read, path: '/in/mine' })).toEqual(read);
    expect(inlet).toBe(tenon.url + read.path);
    const refusal = async (body) => (await admin.request('PUT', '/v1/channels/bad', body)).body.error.message;
    expect(await refusal({})).toContain('exactly one of slack, dingtalk');
    expect(await refusal({ ...read, agent: 'nobody' })).toContain('no agent "nobody"');
    expect(await refusal({ slack: { bot_token: 'x', api_url: read.slack.api_url } })).toContain('app_token');
  });

  test('answers only known senders if told to, as the user who has that identity', async ({ expect }) => {
    const { slack, admin, api, settled, model } = await withSlack({ channel: { senders: 'known' } });
    await slack.overSocket(slack.event({ text: 'Hello' }));
    await settled();
    expect(slack.texts('D1')).toEqual([expect.stringContaining('`chat:UANN`')]);
    expect(model.requests).toEqual([]);

    await admin.put('/v1/users/ann', { identities: ['chat:UANN'] });
    await slack.overSocket(slack.event({ text: 'Again' }));
    await settled();
    expect((await api.as('ann').get('/v1/sessions')).data).toMatchObject([{ title: 'Again', user: 'ann' }]);
    await admin.put('/v1/users/ann', { identities: ['chat:UANN'], status: 'suspended' });
    await slack.overSocket(slack.event({ text: 'Still there?' }));
    await settled();
    expect(slack.texts('D1').slice(1)).toEqual(['You said: Again', 'Your user is suspended.']);
  });

  test('that takes the name of a deleted one inherits none of its users', async ({ expect }) => {
    const { slack, admin, inlet, settled } = await withSlack({
      settings: { app_token: undefined },
    });
    const spec = await admin.get('/v1/channels/chat');
    const speakers = async (url) => {
      for (const user of ['UANN', 'UBOB'])
        await slack.overHttp(url, slack.event({ user, channel: `D${user}`, text: 'Hi' }));
      await settled();
      return (await admin.get('/v1/channels/chat/conversations')).data.map(({ user }) => user).sort();
    };
    await admin.put('/v1/users/bob', { identities: ['chat:UBOB', 'other:UBOB'] });
    expect(await speakers(inlet)).toEqual(['bob', 'chat:UANN']);

    await admin.delete('/v1/channels/chat');
    const { path } = await admin.put('/v1/channels/chat', {
      slack: { ...spec.slack, ...slackTokens, app_token: undefined },
    });
    expect(await speakers(tenon.url + path)).toEqual([
      expect.stringMatching(/^chat:UANN~/),
      expect.stringMatching(/^chat:UBOB~/),
    ]);
    expect((await admin.get('/v1/users/bob')).identities).toEqual(['other:UBOB']);
  });

  test('never recalls a person’s memory in a group chat, and keeps a group’s chat to its members', async ({
    expect,
  }) => {
    const script = steps({ calls: [{ name: 'memory_search', input: { query: 'salary' } }] }, repeatResults);
    const { ding, api, settled } = await withDingTalk({ script, channel: { groups: { cidOps: 'ops' } } });
    await api.as('chat:ann').post('/v1/memories', { items: [{ content: 'My salary is 4242.' }] });
    for (const group of [undefined, 'cidAll', 'cidOps'])
      await ding.say({ group, text: 'What is my salary?' });
    await settled();
    expect(ding.texts('ann')).toEqual([expect.stringContaining('4242')]);
    expect(ding.texts('cidAll')).toEqual([expect.stringMatching(/^Result: (?!.*4242)/s)]);
    expect(ding.texts('cidOps')).toEqual(['This chat is for members of the group `ops`.']);
  });

  test('answers in order, runs slash commands, and says why a run failed', async ({ expect }) => {
    const script = ({ input, userTexts }) =>
      input.includes('fail')
        ? { status: 400, message: 'No.' }
        : userTexts
            .join()
            .match(/one|two|three/g)
            .join();
    const { ding, settled } = await withDingTalk({ script });
    for (const text of ['one', 'two']) await ding.say({ text });
    await settled();
    for (const text of ['/new', 'three', 'fail']) await ding.say({ text });
    await settled();
    const texts = ding.texts('ann');
    expect(texts.toSpliced(2, 1)).toEqual([
      'one',
      'one,two',
      'three',
      expect.stringContaining('could not finish'),
    ]);
  });

  test('stops a run when told to, and takes its buttons away', async ({ expect }) => {
    const { slack, settled } = await withSlack(asking());
    await slack.overSocket(slack.event({ text: 'Write' }));
    await expect.poll(() => slack.buttons()).not.toEqual([]);
    await slack.overSocket(slack.event({ text: ' /stop' }));
    await settled();
    expect(slack.texts('D1')).toEqual([expect.stringContaining('No longer needed'), 'Stopped.']);
    expect(slack.buttons()).toEqual([]);
  });

  test('lets go of its connection when it is disabled', async ({ expect }) => {
    const { ding, admin, status } = await withDingTalk();
    await expect.poll(status).toMatchObject({ state: 'ready', error: null });
    await admin.put('/v1/channels/chat', { ...(await admin.get('/v1/channels/chat')), enabled: false });
    await expect.poll(() => ding.platform.sockets.size).toBe(0);
  });

  test.for([
    [withSlack, FakeSlack],
    [withDingTalk, FakeDingTalk],
  ])(
    'dials no API or socket that the egress guard refuses',
    async ([stage, Fake], { expect, onTestFinished }) => {
      const forbidden = await forbiddenHost(onTestFinished);
      const stages = [
        await stage({ settings: { api_url: forbidden.url } }),
        await stage({}, Object.assign(new Fake(), { socketHost: forbidden.host })),
      ];
      for (const { status } of stages)
        await expect
          .poll(status)
          .toMatchObject({ state: 'connecting', error: expect.stringContaining('127.0.0.1') });
      expect([forbidden.calls.length, forbidden.connections]).toEqual([0, 0]);
    },
  );
});

describe.concurrent('a result is delivered', () => {
  async function deliver(api, to, name = 'report') {
    await api.put(`/v1/schedules/${name}`, { every: '365d', input: name, deliver: to });
    const { id } = await api.post(`/v1/schedules/${name}/run`);
    const read = async () => (await api.get(`/v1/deliveries?cause=${id}`)).data[0];
    await until(async () => /delivered|failed/.test((await read())?.status));
    return read();
  }

  test('from a hook to a conversation, once through a rate limit, and again when asked', async ({
    expect,
  }) => {
    const { slack, admin } = await withSlack({ script: () => 'Disk is full.' });
    slack.platform.failOnce('chat.postMessage', () => ({
      status: 429,
      headers: { 'retry-after': '1' },
      body: {},
    }));
    const { path } = await admin.put('/v1/hooks/alerts', {
      prompt: 'Look.',
      deliver: 'conversation:chat/COPS',
    });
    await fetch(tenon.url + path, { method: 'POST', body: '{}' });
    const deliveries = async () => (await admin.get('/v1/deliveries')).data;
    await expect.poll(deliveries).toMatchObject([
      {
        status: 'delivered',
        destination: { to: 'conversation:chat/COPS' },
        attempts: [{ error: expect.stringContaining('rate limit') }, { error: null }],
      },
    ]);
    expect(slack.texts('COPS')).toEqual(['Disk is full.']);
    await admin.post(`/v1/deliveries/${(await deliveries())[0].id}/redeliver`);
    await expect.poll(() => slack.texts('COPS')).toHaveLength(2);
  });

  test('to a user who has never written, but not from another user or into another’s chat', async ({
    expect,
  }) => {
    const { slack, admin, api, settled } = await withSlack({ script: () => 'News.' });
    await admin.put('/v1/users/dee', { identities: ['chat:UDEE'] });
    expect((await deliver(api.as('dee'), 'user:dee')).status).toBe('delivered');
    expect(slack.texts('DUDEE')).toEqual(['News.']);

    await slack.overSocket(slack.event({ text: 'Hello' }));
    await settled();
    const eve = api.as('eve');
    const refusal = async (to) =>
      (await eve.request('PUT', '/v1/schedules/x', { every: '1d', input: 'x', deliver: to })).body.error
        .message;
    expect(await refusal('user:dee')).toContain('deliver: only');
    expect(await refusal('conversation:typo/C1')).toContain('no channel "typo"');
    expect(await refusal('mailto:eve')).toContain('Expected conversation:');
    expect(await deliver(eve, 'conversation:chat/D1')).toMatchObject({
      status: 'failed',
      attempts: [{ error: expect.stringContaining('does not belong') }],
    });
    expect(slack.texts('D1')).toHaveLength(1);
  });

  test('to the chat in which the schedule was asked for', async ({ expect }) => {
    const create = { name: 'schedule_create', input: { name: 'daily', every: '365d', input: 'Summarise' } };
    const script = ({ input, step }) =>
      input.includes('Summarise') ? 'All quiet.' : step === 0 ? { calls: [create] } : 'Planned.';
    const { ding, api, admin, settled } = await withDingTalk({ script });
    await ding.say({ group: 'cidTeam', text: 'Tell us every day' });
    await settled();
    const [{ group }] = (await admin.get('/v1/channels/chat/conversations')).data;
    await api.as('chat:ann').post(`/v1/schedules/daily/run?scope=group&group=${group}`);
    await expect.poll(() => ding.texts('cidTeam')).toEqual(['Planned.', 'All quiet.']);
  });

  test('to a socket, by its connection or its user, and never from another user', async ({ expect }) => {
    const { api } = await tenon.tenant({ script: ({ input }) => input.match(/first|second|third/)[0] });
    const socket = await api.as('ann').socket();
    socket.send({ type: 'listen', id: 'l' });
    await expect.poll(() => socket.events.some(({ id }) => id === 'l')).toBe(true);
    const { target } = socket.events.find(({ id }) => id === 'l').data;
    await api.as('bob').put('/v1/schedules/third', { every: '365d', input: 'third', deliver: target });
    await api.as('bob').post('/v1/schedules/third/run');
    await deliver(api.as('ann'), target, 'first');
    await deliver(api, 'user:ann', 'second');
    await expect
      .poll(async () => (await api.as('bob').get('/v1/deliveries')).data[0]?.attempts[0]?.error)
      .toContain('Nothing is connected');
    expect(socket.ofType('delivery').map(({ text }) => text)).toEqual(['first', 'second']);
    socket.close();
  });
});
