import { createSession } from '@tenon/contracts';
import { launchChromium } from '../../console/chromium.ts';
import { Tab } from '../../console/tab.ts';
import { percentile, report } from '../measure.ts';
import { Stage } from '../stage.ts';

const answer = (
  index: number,
): string => `The **rollout** of \`api-${index}\` is stuck, because its new pods never become ready.

- The probe asks port 8080, and the container listens on 8000.
- Nothing else changed in [this release](https://example.com/${index}).

\`\`\`yaml
readinessProbe:
  httpGet: { path: /readyz, port: 8000 }
\`\`\`

End of message ${index}.`;

/** Notes the first frame in which the last message is in view. It runs in the page, so the driver's delays do not count. */
const watchForEnd = `(function watch() {
  const last = [...document.querySelectorAll('[data-row] p')].findLast((p) => p.textContent === 'End of message 1999.');
  const box = last?.checkVisibility({ visibilityProperty: true }) && last.getBoundingClientRect();
  if (box && box.top > 0 && box.bottom < innerHeight) window.shownAt ??= performance.now();
  requestAnimationFrame(watch);
})()`;

const recordFrames = `window.requestAnimationFrame(function frame(at) {
  (window.frameTimes ??= []).push(at);
  requestAnimationFrame(frame);
})`;

const scriptBytes = `performance.getEntriesByType('resource')
  .filter(({ name }) => name.endsWith('.js')).reduce((sum, entry) => sum + entry.encodedBodySize, 0)`;

await using stage = await Stage.open('The console, in headless Chromium without a GPU');
await using chromium = await launchChromium();
const admin = await stage.tenant('console');
const messages = Array.from({ length: 2000 }, (_, index) =>
  index % 2
    ? { role: 'assistant' as const, content: answer(index) }
    : { role: 'user' as const, content: `Why is api-${index} not ready?` },
);
const { id } = await admin.call(createSession, { body: { title: 'Long', messages } });

const tab = await Tab.open(chromium, stage.url, { key: admin.options.key as string });
const { page } = tab;
await page.getByRole('link', { name: 'Long' }).waitFor();
report('the first page, gzipped script', { kB: (await page.evaluate<number>(scriptBytes)) / 1000 });

const shownAt = (): Promise<number> =>
  page.evaluate(
    `new Promise(function look(done) { window.shownAt ? done(window.shownAt) : setTimeout(look, 100, done); })`,
  );
const devTools = await page.context().newCDPSession(page);
await devTools.send('Performance.enable', { timeDomain: 'threadTicks' });
/** Of the page's main thread. Other work on the machine does not add to it. */
async function cpuMs(): Promise<number> {
  const { metrics } = await devTools.send('Performance.getMetrics');
  return (metrics.find(({ name }) => name === 'ThreadTime')?.value ?? NaN) * 1000;
}

const clicksCpu: number[] = [];
const [clicks, reloads]: [number[], number[]] = [[], []];
await page.evaluate(watchForEnd);
for (let round = 0; round < 5; round++) {
  await page.getByRole('link', { name: 'New chat' }).click();
  await page.getByRole('heading', { name: 'New chat' }).waitFor();
  const before = await cpuMs();
  const clickedAt = await page.evaluate<number>(
    `window.shownAt = undefined; document.querySelector('a[href$="${id}"]').click(); performance.now()`,
  );
  clicks.push((await shownAt()) - clickedAt);
  clicksCpu.push((await cpuMs()) - before);
}
await page.addInitScript(watchForEnd);
for (let round = 0; round < 5; round++) {
  await page.reload({ waitUntil: 'commit' });
  reloads.push(await shownAt());
}
report('open 2,000 messages from the list', {
  'median ms': percentile(clicks, 0.5),
  'most ms': Math.max(...clicks),
  'CPU ms': percentile(clicksCpu, 0.5),
});
report('open 2,000 messages by a reload', {
  'median ms': percentile(reloads, 0.5),
  'most ms': Math.max(...reloads),
});

await page.getByRole('region', { name: 'Conversation' }).hover();
await page.evaluate(recordFrames);
const beforeScroll = await cpuMs();
// Far enough to fetch earlier messages on the way.
for (let notch = 0; notch < 250; notch++) await page.mouse.wheel(0, -120);
const times = await page.evaluate<number[]>('window.frameTimes');
const frames = times.slice(1).map((at, index) => at - (times[index] ?? at));
report('scroll back 30,000 pixels, time of a frame', {
  'median ms': percentile(frames, 0.5),
  'p95 ms': percentile(frames, 0.95),
  'most ms': Math.max(...frames),
  'CPU ms': ((await cpuMs()) - beforeScroll) / frames.length,
});
if (tab.problems.length > 0) throw new Error(tab.problems.join('\n'));
