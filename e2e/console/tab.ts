import { join } from 'node:path';
import { AxeBuilder } from '@axe-core/playwright';
import type { Browser, Page } from 'playwright-core';

export interface TabOptions {
  key?: string;
  platformKey?: string;
  /** The console's own address, such as `/agents`. */
  path?: string;
  language?: string;
  dark?: boolean;
  narrow?: boolean;
}

/** The console in a browser profile of its own. It notes all that goes wrong. */
export class Tab {
  private readonly noted: string[] = [];
  private readonly allowed: RegExp[] = [];

  private constructor(readonly page: Page) {}

  static async open(browser: Browser, url: string, options: TabOptions = {}): Promise<Tab> {
    const { origin } = new URL(url);
    const credentials = JSON.stringify({ tenant: options.key, platform: options.platformKey });
    const context = await browser.newContext({
      viewport: options.narrow ? { width: 390, height: 780 } : { width: 1360, height: 850 },
      colorScheme: options.dark ? 'dark' : 'light',
      locale: options.language ?? 'en',
      reducedMotion: 'reduce',
    });
    context.setDefaultTimeout(30_000);
    await context.addInitScript(
      `addEventListener('securitypolicyviolation', (e) => console.error('Policy violation:', e.violatedDirective, e.blockedURI, e.sourceFile))`,
    );
    // For the first load only, so that a reload finds what the console left. A storageState costs a second page.
    await using _credentials = await context.addInitScript(
      `if (origin === '${origin}') localStorage['tenon.credentials'] = ${JSON.stringify(credentials)}`,
    );
    const tab = new Tab(await context.newPage());
    tab.watch(origin);
    await tab.page.goto(options.path ? `${url}/#${options.path}` : url);
    return tab;
  }

  private watch(origin: string): void {
    this.page.on('pageerror', (error) => this.noted.push(`Uncaught: ${error.stack}`));
    this.page.on('dialog', (dialog) => {
      this.noted.push(`Dialog: ${dialog.message()}`);
      void dialog.dismiss();
    });
    this.page.on('console', (message) => {
      if (message.type() === 'error') this.noted.push(`${message.text()} (${message.location().url})`);
    });
    this.page.on('request', (request) => {
      if (new URL(request.url()).origin !== origin) this.noted.push(`Request to ${request.url()}`);
    });
  }

  /** Lets an expected problem pass, such as Chromium's note of a refused request. */
  allow(problem: RegExp): void {
    this.allowed.push(problem);
  }

  get problems(): string[] {
    return this.noted.filter((problem) => !this.allowed.some((allowed) => allowed.test(problem)));
  }

  /** Fails on a serious accessibility finding. With TENON_SCREENSHOTS set to a folder, saves a picture there. */
  async check(name: string): Promise<void> {
    await this.page.locator('[aria-busy=true]').first().waitFor({ state: 'detached' });
    const folder = process.env.TENON_SCREENSHOTS;
    if (folder) await this.page.screenshot({ path: join(folder, `${name}.png`), animations: 'disabled' });
    // The builder would load axe anew for each check, and outside the legacy mode also open a second page.
    const axeSource = (await this.page.evaluate(`'axe' in window`)) ? ';' : undefined;
    const { violations } = await new AxeBuilder({ page: this.page, axeSource })
      .options({ resultTypes: ['violations'], preload: false })
      .setLegacyMode()
      .analyze();
    const findings = violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) =>
        nodes.map((node) => `${id}: ${node.html.slice(0, 200)}\n${node.failureSummary}`),
      );
    if (findings.length > 0) throw new Error(`axe, on ${name}:\n${findings.slice(0, 5).join('\n')}`);
  }

  close(): Promise<void> {
    return this.page.context().close();
  }
}
