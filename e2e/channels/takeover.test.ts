import { gate, steps, testPort, useTenon } from '@tenon/testing';
import { expect, test } from 'vitest';
import { useStages } from './stage.ts';

const tenon = useTenon({ split: true });
const { withSlack, withDingTalk } = useStages(tenon);

/** The platform takes the next such call, and its sender never hears so. */
function swallow(platform, path) {
  const taken = gate();
  platform.failOnce(path, (serve) => serve().then(() => new Promise(() => taken.open())));
  return taken;
}

test('another gateway takes over from one that is killed, and no reply is lost or doubled', async () => {
  const end = gate();
  const calls = [{ name: 'write_file', input: { path: 'a.txt', content: 'new' } }];
  const stages = await Promise.all([
    withSlack({ script: () => ({ text: ['Half', end, ' done'] }) }),
    withSlack({ settings: { stream: false } }),
    withDingTalk({ settings: { replies: 'card' } }),
    withDingTalk({ script: steps({ text: 'First this.', calls }, 'Written.'), agent: { permissions: {} } }),
  ]);
  const [streaming, unheard, carded, waiting] = stages;
  const platforms = stages.map(({ slack, ding }) => (slack ?? ding).platform);
  for (const { status } of stages) await expect.poll(status).toMatchObject({ state: 'ready' });
  const replica = await tenon.replica('gateway', {
    TENON_PORT: String(await testPort()),
  });

  await waiting.ding.say({ text: 'Write' });
  await streaming.slack.overSocket(streaming.slack.event({ text: 'Go' }));
  await expect.poll(() => streaming.slack.texts('D1')).toEqual(['Half']);
  const journal = 'select from channel_posts where tenant_id = $1 and ref is not null';
  await expect.poll(() => tenon.sql(journal, [waiting.id])).toHaveLength(2);
  const taken = [
    swallow(unheard.slack.platform, 'chat.postMessage'),
    swallow(carded.ding.platform, 'createAndDeliver'),
  ];
  await unheard.slack.overSocket(unheard.slack.event({ channel: 'C1', text: '<@UBOT> once' }));
  await carded.ding.say({ text: 'once' });
  await Promise.all(taken);
  expect(platforms.map(({ connections }) => connections)).toEqual([1, 1, 1, 1]);

  // Frozen first, so that the launcher does not start another in its place.
  const frozen = tenon.pid('gateway');
  process.kill(frozen, 'SIGSTOP');
  try {
    end.open();
    await expect.poll(() => platforms.map(({ connections }) => connections)).toEqual([2, 2, 2, 2]);
  } finally {
    process.kill(frozen, 'SIGKILL');
  }
  await waiting.ding.say({ text: '/approve' });
  for (const { settled } of stages) await settled();

  expect(streaming.slack.texts('D1')).toEqual(['Half done']);
  expect(unheard.slack.texts('C1')).toEqual([expect.stringMatching(/once$/)]);
  expect([...carded.ding.cards.values()]).toMatchObject([
    { variables: { msgContent: 'You said: once', flowStatus: '3' } },
  ]);
  expect(waiting.ding.texts('ann').toSorted()).toEqual([
    expect.stringContaining('Approval needed'),
    'Allowed.',
    'First this.',
    'Written.',
  ]);
  expect(stages.map(({ model }) => model.requests.length)).toEqual([1, 1, 1, 2]);

  await tenon.untilReady();
  await replica.stop();
  await unheard.slack.overSocket(unheard.slack.event({ text: 'back' }));
  await expect.poll(() => unheard.slack.texts('D1')).toEqual(['You said: back']);
  expect((await unheard.status()).holder).toContain(`/${tenon.pid('gateway')}/`);
}, 180_000);
