import { gate, steps, useSharedTenon } from '@tenon/testing';
import sharp from 'sharp';
import { describe, test } from 'vitest';
import { tooFast } from './fake-dingtalk.ts';
import { forbiddenHost } from './platform.ts';
import { asking, write } from './scripts.ts';
import { useStages } from './stage.ts';

const tenon = useSharedTenon();
const { withSlack, withDingTalk } = useStages(tenon);

const send = (path) => ({ name: 'send_file', input: { path } });
const picture = () =>
  sharp({ create: { width: 8, height: 8, channels: 3, background: 'red' } })
    .png()
    .toBuffer();

describe.concurrent('Slack', () => {
  test('the Events API takes only signed, recent requests, and a redelivery is answered once', async ({
    expect,
  }) => {
    const { slack, inlet, settled, model } = await withSlack({ settings: { app_token: undefined } });
    const challenge = await slack.overHttp(inlet, { type: 'url_verification', challenge: 'abc' });
    expect([challenge.status, (await challenge.json()).challenge]).toEqual([200, 'abc']);
    const forged = slack.event({ text: 'Forged' });
    expect((await slack.overHttp(inlet, forged, { secret: 'another' })).status).toBe(401);
    expect((await slack.overHttp(inlet, forged, { age: 600 })).status).toBe(401);
    expect((await fetch(inlet, { method: 'POST', body: '{}' })).status).toBe(401);

    const event = slack.event({ text: 'a &lt; b' });
    const answers = await Promise.all([1, 2, 3].map(() => slack.overHttp(inlet, event)));
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 200]);
    await settled();
    await slack.overHttp(inlet, event);
    await settled();
    expect(slack.texts('D1')).toEqual(['You said: a < b']);
    expect(model.requests).toHaveLength(1);
  });

  test('a mention opens a thread, which others continue, and the rest of the channel is ignored', async ({
    expect,
  }) => {
    const { slack, settled, model, admin } = await withSlack();
    const mention = slack.event({ channel: 'C1', text: '<@UBOT> first' });
    const thread_ts = mention.event.ts;
    for (const event of [
      mention,
      slack.event({ ...mention.event, type: 'app_mention' }),
      slack.event({ channel: 'C1', text: 'Lunch?' }),
      slack.event({ channel: 'C1', text: 'Elsewhere', thread_ts: '1.1' }),
      slack.event({ channel: 'C1', text: 'From a bot', thread_ts, bot_id: 'B1' }),
      slack.event({ channel: 'C1', text: 'second', thread_ts, user: 'UBOB' }),
    ])
      await slack.overSocket(event);
    await settled();
    expect(slack.texts('C1')).toEqual([expect.stringMatching(/first$/), expect.stringMatching(/second$/)]);
    expect(slack.messages.map((message) => message.thread_ts)).toEqual([thread_ts, thread_ts]);
    expect(model.requests[1].userTexts.join()).toContain('first');
    expect((await admin.get('/v1/channels/chat/conversations')).data).toMatchObject([
      { target: `conversation:chat/C1#${thread_ts}`, user: null, group: expect.stringMatching(/^chat\./) },
    ]);
  });

  test('an answer grows in one message, in far fewer edits than it has chunks, and waits out a rate limit', async ({
    expect,
  }) => {
    const [more, end] = [gate(), gate()];
    const chunks = Array.from({ length: 200 }, (_, index) => `${index} `);
    const { slack, settled } = await withSlack({
      script: () => ({ text: ['Start ', more, ...chunks, end, 'end'] }),
    });
    await slack.overSocket(slack.event({ text: 'Count' }));
    await expect.poll(() => slack.texts('D1')).toEqual(['Start ']);
    more.open();
    await expect.poll(() => slack.texts('D1')[0]).toContain('199');
    let refusedAt;
    slack.platform.failOnce('chat.update', () => {
      refusedAt = Date.now();
      return { status: 429, headers: { 'retry-after': '1' }, body: {} };
    });
    end.open();
    await settled();
    expect(slack.texts('D1')).toEqual([`Start ${chunks.join('')}end`]);
    const edits = slack.platform.timesOf('chat.update');
    expect(edits.length).toBeLessThan(12);
    expect(edits.length).toBeGreaterThan(2);
    expect(edits.at(-1) - refusedAt).toBeGreaterThanOrEqual(990);
  });

  test('an over-long answer comes whole, in parts, though Slack refuses its Markdown, and mentions nobody', async ({
    expect,
  }) => {
    const text = `<!channel> <!here|here> @everyone <!subteam^S1>\n${'# Title\n'.repeat(60)}${'word '.repeat(6000)}`;
    const { slack, settled } = await withSlack({
      script: () => ({ text: [text] }),
      settings: { stream: false },
    });
    slack.platform.failOnce('chat.postMessage', () => ({
      status: 429,
      headers: { 'retry-after': '1' },
      body: {},
    }));
    await slack.overSocket(slack.event({ text: 'Tell everyone' }));
    await settled();
    expect(slack.messages).toHaveLength(4);
    expect(slack.texts('D1').join('').replaceAll('\u2060', '')).toBe(text);
    expect(JSON.stringify(slack.messages)).not.toMatch(/<!(channel|here|subteam)|@everyone/);
    const [refused, next] = slack.platform.timesOf('chat.postMessage');
    expect(next - refused, 'Retry-After is a minimum').toBeGreaterThan(950);
  });

  test('a post that arrived, though Slack answered 500, is not repeated', async ({ expect }) => {
    const { slack, settled } = await withSlack({ settings: { stream: false } });
    slack.platform.failOnce('chat.postMessage', (serve) => serve().then(() => ({ status: 500, body: {} })));
    await slack.overSocket(slack.event({ text: 'Once' }));
    await settled();
    expect(slack.texts('D1')).toEqual(['You said: Once']);
  });

  test('Socket Mode comes back after a drop, a refresh and a frame that makes no sense', async ({
    expect,
  }) => {
    const { slack, settled } = await withSlack();
    const event = slack.event({ text: 'Before' });
    await slack.overSocket(event);
    slack.platform.drop();
    await slack.overSocket(event);
    await slack.platform.push(null);
    await slack.platform.push({ type: 'disconnect', reason: 'refresh_requested' });
    await expect.poll(() => slack.platform.connections).toBe(3);
    await slack.overSocket(slack.event({ text: 'After' }));
    await settled();
    expect(slack.texts('D1')).toEqual(['You said: Before', 'You said: After']);
  });

  test('an approval spells out what would reorder or hide a part of the call', async ({ expect }) => {
    const script = steps({ calls: [write('a\u202Etxt.sh', 'new')] });
    const { slack } = await withSlack({ ...asking(), script });
    await slack.overSocket(slack.event({ channel: 'C1', type: 'app_mention', text: '<@UBOT> Write' }));
    await expect.poll(() => slack.texts('C1')[0]).toContain(String.raw`"path": "a\u{202e}txt.sh"`);
    expect(slack.texts('C1')[0]).not.toContain('\u202E');
  });

  test('only the person who asked can press an approval’s button', async ({ expect }) => {
    const { slack, inlet, settled, api } = await withSlack(asking());
    await slack.overSocket(slack.event({ channel: 'C1', type: 'app_mention', text: '<@UBOT> Write' }));
    await expect.poll(() => slack.buttons()).toHaveLength(3);
    expect(slack.texts('C1')[0]).toContain('"path": "a.txt"');
    await slack.overHttp(inlet, slack.press('UBOB', 'allow'));
    await expect.poll(() => slack.texts('C1')[1]).toContain('Only the person who asked');
    expect((await api.as('chat:UANN').get('/v1/approvals')).data).toMatchObject([{ status: 'pending' }]);

    await slack.overSocket(slack.press('UANN', 'allow'));
    await settled();
    expect(slack.buttons()).toEqual([]);
    expect(slack.texts('C1')).toEqual([
      expect.stringContaining('**Allowed.**'),
      expect.anything(),
      expect.stringMatching(/^Result: .*a\.txt/),
    ]);
  });

  test.for([
    ['require_admin', 'Only a tenant admin'],
    ['require_service', 'Only a service or admin key'],
  ])('a call under %s takes one of the channel’s approvers', async ([rule, refusal], { expect }) => {
    const { slack, settled } = await withSlack({
      ...asking({ [rule]: true }),
      channel: { approvers: ['chat:UBOSS'] },
    });
    await slack.overSocket(slack.event({ channel: 'C1', text: '<@UBOT> Write' }));
    await expect.poll(() => slack.buttons()).not.toEqual([]);
    await slack.overSocket(slack.press('UANN', 'allow'));
    await expect.poll(() => slack.texts('C1')[1]).toContain(refusal);
    await slack.overSocket(slack.press('UBOSS', 'allow'));
    await settled();
    expect(slack.texts('C1')[0]).toContain('**Allowed.**');
  });

  test('files go both ways, and the bot’s token goes to Slack alone', async ({ expect, onTestFinished }) => {
    const { slack, settled, model } = await withSlack({
      script: steps({ calls: [write('out.txt', 'Résumé'), send('out.txt')] }, 'Sent.'),
    });
    const file = slack.file('notes.txt', 'text/plain', Buffer.from('The code is 7391.'));
    await slack.overSocket(slack.event({ subtype: 'file_share', files: [file] }));
    await settled();
    expect(model.requests[0].userTexts.join()).toContain('The code is 7391.');
    expect(slack.shared).toMatchObject([{ channel: 'D1', name: 'out.txt', bytes: Buffer.from('Résumé') }]);

    const outside = { ...file, url_private_download: (await forbiddenHost(onTestFinished)).url };
    await slack.overSocket(slack.event({ subtype: 'file_share', files: [outside] }));
    await settled();
    expect(slack.texts('D1').at(-1)).toContain('not stored in Slack');
  });
});

describe.concurrent('DingTalk', () => {
  test('the stream answers pings, comes back when dropped or sent away, and a redelivery is answered once', async ({
    expect,
  }) => {
    const { ding, settled } = await withDingTalk();
    const system = (topic) => ({
      type: 'SYSTEM',
      headers: { topic, messageId: topic },
      data: '{"opaque":"7"}',
    });
    await ding.platform.push(system('ping'), ({ data }) => data === '{"opaque":"7"}');
    const message = ding.message({ text: '你好' });
    await ding.push(message);
    ding.platform.drop();
    await ding.push(message);
    await ding.platform.push(system('disconnect'));
    await expect.poll(() => ding.platform.connections).toBe(3);
    await ding.say({ text: 'Still here' });
    await settled();
    expect(ding.texts('ann')).toEqual(['You said: 你好', 'You said: Still here']);
  });

  test('a wrong secret opens no stream and shows in the status, until it is mended', async ({ expect }) => {
    const { ding, status, admin } = await withDingTalk({ settings: { client_secret: 'not-the-secret' } });
    await expect
      .poll(status)
      .toMatchObject({ state: 'connecting', error: expect.stringContaining('authFailed') });
    expect(ding.platform.connections).toBe(0);
    await admin.put('/v1/secrets/channels.chat.dingtalk.client_secret', { value: 'dingtalk-client-secret' });
    await expect.poll(status).toMatchObject({ state: 'ready' });
  });

  test('an over-long answer comes whole through a rate limit and an expired token, and mentions nobody', async ({
    expect,
  }) => {
    const text = `@所有人 ${'这是一个很长的回答。'.repeat(800)}`;
    const { ding, settled } = await withDingTalk({ script: () => ({ text: [text] }) });
    ding.platform.failOnce('groupMessages/send', () => {
      ding.token = 'renewed';
      return tooFast;
    });
    await ding.say({ group: 'cidTeam', text: '说吧' });
    await settled();
    expect(ding.texts('cidTeam')).toHaveLength(3);
    expect(ding.texts('cidTeam').join('')).toBe(text.replace('@', '@\u2060'));
  });

  test('a card shows the answer as it grows, and is then finished', async ({ expect }) => {
    const end = gate();
    const { ding, settled } = await withDingTalk({
      script: () => ({ text: ['Half', end, ' done'] }),
      settings: { replies: 'card' },
    });
    await ding.say({ text: 'Go' });
    await expect
      .poll(() => [...ding.cards.values()][0]?.streamed)
      .toMatchObject([{ content: 'Half', isFinalize: false }]);
    end.open();
    await settled();
    const [card, ...others] = ding.cards.values();
    expect([others, ding.messages]).toEqual([[], []]);
    expect(card).toMatchObject({
      space: 'dtv1.card//IM_ROBOT.ann',
      variables: { msgContent: 'Half done', flowStatus: '3' },
    });
    expect(card.streamed.at(-1)).toMatchObject({ content: 'Half done', isFinalize: true });
  });

  test('recognised voice, pictures and documents reach the model, from allowed addresses only', async ({
    expect,
    onTestFinished,
  }) => {
    const { ding, settled, model } = await withDingTalk({ script: () => 'Seen.', model: { vision: true } });
    const richText = [{ text: 'Look' }, { type: 'picture', downloadCode: ding.keep(await picture()) }];
    const file = { fileName: '报告.html', downloadCode: ding.keep(Buffer.from('<p>Sales <b>rose</b>.</p>')) };
    await ding.say({ msgtype: 'audio', content: { recognition: '明天开会' } });
    await ding.say({ msgtype: 'richText', content: { richText } });
    await ding.say({ msgtype: 'file', content: file });
    await settled();
    const sent = JSON.stringify(model.requests.at(-1).body);
    for (const expected of ['明天开会', 'data:image/', 'Sales **rose**.']) expect(sent).toContain(expected);

    const forbidden = await forbiddenHost(onTestFinished);
    ding.downloadHost = forbidden.host;
    await ding.say({ from: 'bob', msgtype: 'audio', content: {} });
    await ding.say({ from: 'cy', msgtype: 'file', content: file });
    await settled();
    expect(ding.texts('bob')).toEqual([expect.stringContaining('could not make out')]);
    expect(ding.texts('cy')).toEqual([expect.stringContaining('could not be fetched')]);
    expect(forbidden.calls).toEqual([]);
  });

  test('the agent sends back a picture and a file', async ({ expect }) => {
    const script = steps(
      { calls: [write('out.pdf', 'Report'), send('out.pdf'), send('uploads/picture')] },
      'Sent.',
    );
    const { ding, settled } = await withDingTalk({ script });
    const bytes = await picture();
    await ding.say({ msgtype: 'picture', content: { downloadCode: ding.keep(bytes) } });
    await settled();
    const sent = (key) => ding.messages.find(({ msgKey }) => msgKey === key);
    expect(sent('sampleFile')).toMatchObject({ to: 'ann', fileName: 'out.pdf', fileType: 'pdf' });
    expect(ding.media.get(sent('sampleFile').mediaId).toString()).toBe('Report');
    expect(ding.media.get(sent('sampleImageMsg').photoURL)).toEqual(bytes);
  });

  test.for(['text', 'button'])(
    'an approval by %s is for the person who asked',
    async (approvals, { expect }) => {
      const { ding, settled } = await withDingTalk({ ...asking(), settings: { approvals } });
      const decide = (from, label, text) =>
        approvals === 'text' ? ding.say({ group: 'cidTeam', from, text }) : ding.press(from, label);
      await ding.say({ group: 'cidTeam', text: 'Write' });
      await expect.poll(() => ding.messages.length + ding.cards.size).toBe(1);
      await decide('bob', 'Allow', '/approve');
      await expect.poll(() => ding.texts('cidTeam').at(-1)).toContain('Only the person who asked');
      await decide('ann', 'Deny', '/deny not today');
      await settled();
      expect(ding.texts('cidTeam')).toContainEqual(
        expect.stringMatching(approvals === 'text' ? /^Result: .*not today/s : /^Result: .*denied/is),
      );
      expect(ding.buttons()).toEqual([]);
    },
  );
});
