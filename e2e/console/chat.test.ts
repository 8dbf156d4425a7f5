import { readFileSync } from 'node:fs';
import { gate, steps, useSharedTenon } from '@tenon/testing';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { useBrowser } from './browser.ts';

const tenon = useSharedTenon();
const browser = useBrowser();

async function openChat(options, tabOptions = {}) {
  const tenant = await tenon.tenant(options);
  const session = tabOptions.session && (await tenant.admin.session(tabOptions.session));
  const tab = await browser.open(tenon.url, {
    key: tenant.admin.key,
    path: session && `/chat/${session}`,
    ...tabOptions,
  });
  const { page } = tab;
  const field = page.getByRole('textbox', { name: 'Message' });
  const transcript = page.getByRole('region', { name: 'Conversation' });
  return {
    ...tenant,
    tab,
    page,
    field,
    transcript,
    session: () => page.url().split('/').at(-1),
    button: (name) => page.getByRole('button', { name, exact: true }),
    sees: (text) => transcript.getByText(text).first().waitFor(),
    idle: () => page.getByText('The agent has answered').waitFor({ state: 'attached' }),
    async say(text, key = 'Enter') {
      await field.fill(text);
      await page.locator('button[aria-label=Send]:enabled, button[aria-label=Steer]:enabled').waitFor();
      await field.press(key);
    },
  };
}

const exec = (command) => ({ calls: [{ name: 'exec', input: { command } }] });

test('a command waits for its approval, shows its output as it runs, and can be stopped', async () => {
  const chat = await openChat({
    script: steps(
      { reasoning: 'The disk may be full.', ...exec('rm -rf logs') },
      exec("printf '\\033[32mchecking\\033[0m %s\\n' disks; sleep 600"),
    ),
    agent: { permissions: { mode: 'ask' } },
  });
  const { page, tab, button, transcript } = chat;
  await page.getByText('What shall we work on?').waitFor();
  await tab.check('new-chat');
  await chat.say('Free some space');
  await page.getByRole('group', { name: 'Allow exec?' }).getByText('rm -rf logs').first().waitFor();
  expect(await transcript.innerText()).not.toContain('The disk may be full.');
  await transcript.getByText('Reasoning').click();
  await chat.sees('The disk may be full.');
  await tab.check('approval');

  await page.getByLabel('Why not').fill('Keep the logs');
  await button('Deny').click();
  await chat.sees('Denied');
  await chat.sees('sleep 600');
  expect(chat.model.requests[1].results[0]).toContain('Keep the logs');
  await page.reload();
  await button('Allow once').click();
  await expect.poll(() => page.getByRole('log').innerText()).toBe('checking disks\n');
  await tab.check('live-output');
  await button('Stop').click();
  await chat.sees('Stopped');
  expect((await chat.admin.get(`/v1/sessions/${chat.session()}/runs`)).data).toMatchObject([
    { status: 'cancelled' },
  ]);
});

test('a reload in mid-answer carries on, and a message steers the run or waits for its end', async () => {
  const [second, third] = [gate(), gate()];
  const chat = await openChat({
    script: ({ index, input }) =>
      index === 0 ? { text: ['One **two** ', second, 'three ', third, 'four.'] } : `Heard: ${input}`,
  });
  const answer = chat.transcript.locator('[data-row=assistant]').first();
  await chat.say('Count');
  await answer.locator('strong', { hasText: 'two' }).waitFor();
  await chat.field.fill('half typed');
  await chat.page.reload();
  await expect.poll(() => answer.innerText()).toBe('One two ');
  expect(await chat.field.inputValue()).toBe('half typed');
  second.open();
  await expect.poll(() => answer.innerText()).toBe('One two three ');

  await chat.say('Steered');
  await chat.say('Queued', 'Alt+Enter');
  const runs = async () => (await chat.admin.get(`/v1/sessions/${chat.session()}/runs`)).data;
  await expect.poll(runs).toHaveLength(2);
  third.open();
  await chat.sees('Heard: Queued');
  await chat.idle();
  expect(
    await chat.transcript
      .locator('[data-row=user], [data-row=assistant] [class*=markdown], [data-row=unsent]')
      .allInnerTexts(),
  ).toEqual(['Count', 'One two three four.', 'Steered', 'Heard: Steered', 'Queued', 'Heard: Queued']);
  expect((await runs()).map(({ output }) => output)).toEqual(['Heard: Queued', 'Heard: Steered']);
});

test('HTML in answers, tool output, titles and file names stays text, and no image is loaded', async () => {
  const html = '<img src=x onerror=alert(1)><script>alert(2)</script>';
  const name = '<img src=x onerror=alert(3)>.html';
  const elsewhere = `http://${tenon.provider.host}/pixel.png`;
  const chat = await openChat(
    {
      script: steps(
        exec(`echo '${html}' | tee '${name}'`),
        { calls: [{ name: 'send_file', input: { path: name } }] },
        `${html}\n\nInline <b onclick=alert(4)>bold</b> ![chart](${elsewhere}) ![own](/v1/me) [run](javascript:alert(5)) [too](&#106;avascript:alert(5)) &lt;i&gt;\n\n\`\`\`html\n${html}\n\`\`\``,
      ),
    },
    { session: { title: html } },
  );
  const { page, transcript } = chat;
  await chat.say(html);
  await chat.sees('Image, not loaded: chart');
  await chat.idle();
  await transcript.locator('summary', { hasText: 'exec' }).click();
  await transcript.locator('details pre').nth(1).getByText(html).waitFor();
  await transcript.locator('[data-row=assistant] .hljs-name').first().waitFor();

  expect(await page.getByRole('heading', { level: 1 }).innerText()).toBe(html);
  expect(await page.getByRole('navigation', { name: 'Chats' }).innerText()).toContain(html);
  expect(await transcript.locator('[data-row=assistant]').innerText()).toContain(
    'Inline <b onclick=alert(4)>bold</b>',
  );
  expect(await page.locator('main').locator('img, script, b, [onerror], [onclick]').count()).toBe(0);
  expect(await transcript.locator('a').evaluateAll((links) => links.map(({ href }) => href))).toEqual([
    elsewhere,
  ]);
  expect(await transcript.locator('[data-row=assistant]').innerText()).toContain('run too <i>');
  await chat.tab.check('hostile');

  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('button', { name: /alert\(3\).*\.html/ }).click(),
  ]);
  expect(readFileSync(await download.path(), 'utf8')).toBe(`${html}\n`);

  // Should markup ever get in, the policy stops it.
  expect(chat.tab.problems).toEqual([]);
  chat.tab.allow(/Content Security Policy|Policy violation|Request to/);
  const violated = await page.evaluate(
    (src) =>
      new Promise((resolve) => {
        const directives = new Set();
        addEventListener(
          'securitypolicyviolation',
          (event) => directives.add(event.effectiveDirective).size === 2 && resolve([...directives]),
        );
        document.body.insertAdjacentHTML('beforeend', `<img src="${src}" onerror="alert(6)">`);
      }),
    elsewhere,
  );
  expect(new Set(violated)).toEqual(new Set(['img-src', 'script-src-attr']));
});

test('a pasted image and an attached file reach the model that was switched to, and the cost shows', async () => {
  const chat = await openChat(
    {
      script: () => ({ text: 'Seen.', usage: { input: 50_000, output: 1000 } }),
      provider: {
        models: { big: {}, sharp: { vision: true, context: '200k', pricing: { input: 3, output: 15 } } },
      },
    },
    { session: {}, dark: true },
  );
  const { page, field } = chat;
  await page.getByLabel('Model').selectOption('main:sharp');
  await expect.poll(() => page.getByLabel('Model').inputValue()).toBe('main:sharp');
  const png = await sharp({ create: { width: 160, height: 90, channels: 3, background: 'teal' } })
    .png()
    .toBuffer();
  await field.evaluate(
    (element, bytes) => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([new Uint8Array(bytes)], 'shot.png', { type: 'image/png' }));
      element.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
    },
    [...png],
  );
  await page
    .locator('input[type=file]')
    .setInputFiles({ name: '笔记.txt', mimeType: 'text/plain', buffer: Buffer.from('Rota: Ann') });
  await chat.button('Remove 笔记.txt').waitFor();
  await chat.say('Look');
  await chat.sees('Seen.');
  await page.getByTitle('Cost of this chat').getByText('$0.17').waitFor();
  await page.getByRole('img', { name: /^2\d% in context/ }).waitFor();
  expect(await chat.transcript.getByAltText('Attached image').evaluate((image) => image.naturalWidth)).toBe(
    160,
  );
  const [{ body }] = chat.model.requests;
  expect(body.model).toBe('sharp');
  expect(JSON.stringify(body.messages)).toMatch(/data:image\/png;base64/);
  expect(JSON.stringify(body.messages)).toContain('笔记.txt');
  await chat.tab.check('attachments');
});

test('chats are searched, forked, rewound, renamed and deleted, and slash commands complete', async () => {
  const chat = await openChat({});
  const { page, admin, button, transcript, field } = chat;
  const list = page.getByRole('navigation', { name: 'Chats' });
  const said = () => transcript.locator('[data-row=user]').allInnerTexts();
  const first = await admin.session();
  for (const text of ['About apples', 'And 100% Pears']) await admin.ask(first, text);
  await admin.session({ title: 'Other 100 pears' });
  await admin.as('ann').session({ title: 'Ann’s 100% pears' });

  await list.getByRole('searchbox').fill('100% pears');
  await expect
    .poll(() => list.locator('a[href*=ses_]').allInnerTexts())
    .toEqual([expect.stringContaining('About apples')]);
  await list.getByText('About apples').click();
  await button('Fork from here').first().click();
  await page.getByRole('heading', { name: 'Fork of About apples' }).waitFor();
  await expect.poll(said).toEqual(['About apples']);

  await page.goBack();
  await expect.poll(said).toHaveLength(2);
  await button('Rewind to before this message').last().click();
  await button('Rewind').click();
  await expect.poll(said).toEqual(['About apples']);
  expect(await field.inputValue()).toBe('And 100% Pears');
  await button('Undo').click();
  await expect.poll(said).toHaveLength(2);

  await button('Chat actions').click();
  await page.getByRole('menuitem', { name: 'Rename' }).click();
  await page.getByRole('textbox', { name: 'Name' }).fill('Fruit');
  await page.keyboard.press('Enter');
  await list.getByText('Fruit').waitFor();
  await page.getByRole('dialog').waitFor({ state: 'detached' });

  await field.fill('/');
  await page.getByRole('option', { name: '/models' }).waitFor();
  await chat.tab.check('commands');
  await field.fill('/sta');
  await field.press('Tab');
  await field.press('Enter');
  await transcript.locator('[data-row=command]').getByText('main:big').waitFor();
  await chat.say('/new');
  // The address changes before the page does.
  await page.getByRole('heading', { name: 'Untitled chat' }).waitFor();
  const made = chat.session();
  expect(made).not.toBe(first);
  await button('Chat actions').click();
  await page.getByRole('menuitem', { name: 'Delete' }).click();
  chat.tab.allow(/status of 404/);
  await button('Delete').click();
  await page.getByText('What shall we work on?').waitFor();
  expect((await admin.request('GET', `/v1/sessions/${made}`)).status).toBe(404);
  expect(chat.model.requests).toHaveLength(2);
});

test('a session of 2,000 messages opens at its end with under 300 kB of script, and scrolls back to its start', async () => {
  const messages = Array.from({ length: 2000 }, (_, index) => ({
    role: index % 2 ? 'assistant' : 'user',
    content: `Message **${index}**.`,
  }));
  const chat = await openChat({}, { session: { messages } });
  const { page, transcript } = chat;
  const inView = (text) =>
    transcript.getByText(text).evaluateAll(([element]) => {
      const box = element?.getBoundingClientRect();
      return box?.top > 0 && box.bottom < innerHeight;
    });
  await expect.poll(() => inView('Message 1999.')).toBe(true);
  const loaded = await page.evaluate(() =>
    performance.getEntriesByType('resource').map((entry) => entry.toJSON()),
  );
  const scriptBytes = loaded
    .filter(({ name }) => name.endsWith('.js'))
    .reduce((sum, entry) => sum + entry.encodedBodySize, 0);
  expect(scriptBytes).toBeGreaterThan(100_000);
  expect(scriptBytes).toBeLessThan(300_000);
  expect(loaded.filter(({ name }) => name.includes('/events')).length).toBeLessThanOrEqual(2);

  await transcript.hover();
  await expect
    .poll(
      async () => {
        await page.mouse.wheel(0, -50_000);
        return inView('Message **0**.');
      },
      { timeout: 60_000 },
    )
    .toBe(true);
  expect(await transcript.locator('[data-row]').count()).toBeLessThan(100);
  await chat.button('Go to the latest message').click();
  await expect.poll(() => inView('Message 1999.')).toBe(true);
});
