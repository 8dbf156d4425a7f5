import type { Browser } from 'playwright-core';
import { afterAll, afterEach, beforeAll, beforeEach } from 'vitest';
import { findChromium, launchChromium, withoutChromium } from './chromium.ts';
import { Tab, type TabOptions } from './tab.ts';

export interface TestBrowser {
  open(url: string, options?: TabOptions): Promise<Tab>;
}

/** One Chromium for the tests of a file, which run one at a time. A problem in one of its tabs fails a test. */
export function useBrowser(): TestBrowser {
  let chromium: Browser | undefined;
  const tabs: Tab[] = [];
  beforeAll(async () => {
    if (findChromium()) chromium = await launchChromium();
    else console.warn(`The console's tests are skipped. ${withoutChromium}`);
  }, 300_000);
  beforeEach(({ skip }) => skip(!chromium, withoutChromium));
  afterEach(async ({ task }) => {
    const folder = process.env.TENON_SCREENSHOTS;
    if (folder && task.result?.state === 'fail')
      await tabs.at(-1)?.page.screenshot({ path: `${folder}/failed-${task.id}.png` });
    const problems = tabs.flatMap((tab) => tab.problems);
    await Promise.all(tabs.splice(0).map((tab) => tab.close()));
    if (problems.length > 0) throw new Error(`The browser reported:\n${problems.slice(0, 10).join('\n')}`);
  });
  afterAll(() => chromium?.close());
  return {
    async open(url, options) {
      const tab = await Tab.open(chromium as Browser, url, options);
      tabs.push(tab);
      return tab;
    },
  };
}
