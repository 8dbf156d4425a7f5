import { readFileSync } from 'node:fs';
import { Api, useTenon } from '@tenon/testing';
import { beforeAll, describe, expect, test } from 'vitest';
import { busyTenant, markup } from './admin-world.ts';
import { useBrowser } from './browser.ts';

const tenon = useTenon();
const browser = useBrowser();
let world;

beforeAll(async () => {
  world = await busyTenant(tenon);
}, 120_000);

async function open(path, options = {}) {
  const tab = await browser.open(tenon.url, {
    key: world.admin.key,
    platformKey: tenon.platform.key,
    path,
    ...options,
  });
  const { page } = tab;
  const main = page.getByRole('main');
  return Object.assign(tab, {
    main,
    dialog: page.getByRole('dialog'),
    field: (label, within = page) =>
      within.getByLabel(new RegExp(`^${RegExp.escape(label)}( \\*)?$`)).and(page.locator('input, textarea')),
    press: (name, within = main) => within.getByRole('button', { name, exact: true }).click(),
    sees: (text, within = page) => within.getByText(text).filter({ visible: true }).first().waitFor(),
    go: (to) => page.goto(`${tenon.url}/#${to}`),
    async choose(label, option) {
      await this.field(label).click();
      await page.getByRole('option', { name: option, exact: true }).click();
    },
    async download(name, within = main) {
      const [file] = await Promise.all([page.waitForEvent('download'), this.press(name, within)]);
      return file.path();
    },
  });
}

/** Waits until nothing is loading, and checks that nothing failed, overflows or took a user's text as HTML. */
async function inspect(tab, name) {
  await tab.main.getByRole('heading', { level: 1 }).waitFor();
  await expect.soft(tab.check(name)).resolves.toBeUndefined();
  expect.soft(await tab.main.getByText(/^(That did not work|処理できませんでした)$/).count(), name).toBe(0);
  expect.soft(await tab.main.locator('img, script, b').count(), name).toBe(0);
  expect.soft(await tab.main.evaluate((main) => main.scrollWidth - main.clientWidth), name).toBe(0);
}

test('every page of the navigation, its first item and each tab are accessible, and show markup as text', async () => {
  const tab = await open('/runs');
  const links = tab.page.getByRole('navigation').getByRole('link');
  await links.filter({ hasText: 'Health' }).waitFor();
  const paths = await links.evaluateAll((all) => all.map(({ hash }) => hash.slice(2)));
  const showingMarkup = new Set();
  const visit = async (path, name) => {
    await inspect(tab, name);
    if ((await tab.main.textContent()).includes('<img src=')) showingMarkup.add(path);
  };
  const titled = (title) => tab.main.getByRole('heading', { level: 1, name: title, exact: true });

  for (const path of paths.filter((each) => !['', 'chat'].includes(each))) {
    const link = links.and(tab.page.locator(`[href="#/${path}"]`));
    const title = await link.locator('span').first().textContent();
    await link.click();
    await titled(title).waitFor();
    await visit(path, path);
    const item = tab.main.locator('td:first-child a').first();
    if (await item.count()) {
      await item.click();
      await titled(title).waitFor({ state: 'detached' });
      await visit(path, `${path}-item`);
    }
    for (const [index, other] of (await tab.main.getByRole('tab').all()).slice(1).entries()) {
      await other.click();
      await visit(path, `${path}-tab-${index + 1}`);
    }
  }
  expect([...showingMarkup]).toEqual(
    expect.arrayContaining([
      'approvals',
      'agents',
      'mcp-servers',
      'skills',
      'prompts',
      'memory',
      'hooks',
      'workflows',
      'users',
      'keys',
      'tenants',
    ]),
  );
}, 600_000);

test('the pages fit a narrow, dark screen, and speak the reader’s language', async () => {
  const tab = await open('/agents', { dark: true, narrow: true, language: 'ja' });
  const pages = {
    agents: 'リビジョン',
    'providers/main': 'ベース URL',
    usage: '今月の予算',
    approvals: '編集して許可',
    [`runs/${world.run}`]: '所要時間',
  };
  for (const [path, text] of Object.entries(pages)) {
    await tab.go(`/${path}`);
    await tab.sees(text, tab.main);
    await inspect(tab, `narrow-${path.split('/')[0]}`);
  }
  for (const [language, text] of [
    ['zh', '已完成'],
    ['ko', '완료'],
  ])
    expect(
      await (await open(`/runs/${world.run}`, { language })).main.locator('dd').first().textContent(),
    ).toBe(text);
});

describe('a document', () => {
  test('is made in a form, which shows a refusal at its field, and is deleted only after a confirmation', async () => {
    const tab = await open('/providers?new');
    tab.allow(/status of 40[04]/);
    await tab.field('Name').fill('main');
    await tab.field('Base URL').fill('not a url');
    await tab.field('API key').fill('a key that must not read back');
    await tab.field('Models: new name').fill('gpt-4.1');
    await tab.press('Add to Models');
    await tab.field('Context window').fill('lots');
    await tab.field('Input price ($ per 1M)').pressSequentially('0.05');
    await tab.press('Create');
    await tab.sees('This exists already');

    await tab.field('Name').fill('spare');
    await tab.press('Create');
    await tab.field('Base URL').and(tab.page.locator('[aria-invalid=true]')).waitFor();
    await tab.sees(/^Expected tokens/, tab.main.getByRole('group', { name: 'gpt-4.1' }));
    await tab.check('form-errors');

    await tab.field('Base URL').fill(world.model.url);
    await tab.field('Context window').fill('128k');
    await tab.press('Create');
    await tab.main.getByRole('heading', { name: 'spare' }).waitFor();
    expect((await world.admin.get('/v1/providers/spare')).models).toEqual({
      'gpt-4.1': { kind: 'chat', context: '128k', pricing: { input: 0.05, output: 0 } },
    });
    expect(await tab.field('API key').inputValue()).toMatch(/^\$\{secret:/);

    await tab.press('Delete');
    await tab.sees('This cannot be undone');
    await tab.check('confirmation');
    expect((await world.admin.request('GET', '/v1/providers/spare')).status).toBe(200);
    await tab.press('Delete', tab.dialog);
    await tab.main.getByRole('heading', { name: 'Providers' }).waitFor();
    expect((await world.admin.request('GET', '/v1/providers/spare')).status).toBe(404);
  });

  test('is edited whole as YAML, where a mistake names its line and is not sent', async () => {
    await world.admin.put('/v1/agents/yaml', {});
    const tab = await open('/agents/yaml');
    tab.allow(/status of 400/);
    await tab.main.getByText('YAML', { exact: true }).click();
    const text = tab.main.getByRole('textbox', { name: 'YAML' });
    await text.fill('description: one\ndescription: two');
    await tab.sees(/^Line 2: /);
    await tab.press('Save');
    await text.fill('description: fine\nlimits:\n  max_steps: 0');
    await tab.press('Save');
    await tab.sees(/^Line 3: Too small/);
    await tab.check('yaml');

    await text.fill('\uFEFFdescription: 运维\r\nsandbox:\r\n  files: {notes.txt: hello}\r\n');
    await tab.main.getByText('Form', { exact: true }).click();
    await tab.field('Instructions').fill('Be brief.');
    await tab.press('Save');
    await tab.sees(/Saved/);
    expect(await world.admin.get('/v1/agents/yaml')).toMatchObject({
      revision: 2,
      description: '运维',
      instructions: 'Be brief.',
      sandbox: { files: { 'notes.txt': 'hello' } },
    });
  });

  test.each([
    ['with a revision', 'agents/shared', { tools: ['exec'] }, 'Most steps', { limits: { max_steps: 7 } }],
    [
      'without one',
      'users/shared',
      { groups: ['ops'] },
      'Requests a minute',
      { limits: { requests_per_minute: 7 } },
    ],
  ])('%s loses neither of two edits made at once', async (_, path, theirs, label, mine) => {
    await world.admin.put(`/v1/${path}`, {});
    const tab = await open(`/${path}`);
    tab.allow(/status of 409/);
    await tab.field(label).fill('7');
    await world.admin.put(`/v1/${path}`, theirs);
    await tab.press('Save');
    await tab.sees('Somebody changed this');
    await tab.check('conflict');
    expect(await world.admin.get(`/v1/${path}`)).not.toMatchObject(mine);

    await tab.press('Put my changes on top of theirs');
    await tab.press('Save');
    await expect.poll(() => world.admin.get(`/v1/${path}`)).toMatchObject({ ...theirs, ...mine });
  });

  test('of an agent is compared with an earlier revision, and rolled back', async () => {
    for (const instructions of ['Be careful.', 'Be bold.'])
      await world.admin.put('/v1/agents/changing', { instructions });
    const tab = await open('/agents/changing');
    await tab.main.getByRole('tab', { name: 'Revisions' }).click();
    expect(await tab.main.locator('del').textContent()).toContain('Be careful.');
    expect(await tab.main.locator('ins').textContent()).toContain('Be bold.');
    await tab.press('Roll back to #1');
    await tab.sees('Roll back to #2');
    expect(await world.admin.get('/v1/agents/changing')).toMatchObject({
      revision: 3,
      instructions: 'Be careful.',
    });
  });

  test('of a group is made as one of its members, and a schedule shows its times before it is saved', async () => {
    const tab = await open('/schedules');
    tab.allow(/status of 404/);
    await tab.choose('Act as a user', 'ann');
    await tab.choose('Scope', 'Group: ops');
    // The link takes the scope one render after the choice.
    await tab.main.getByRole('link', { name: 'New' }).and(tab.page.locator('[href*=group]')).click();
    await tab.field('Name').fill('yearly');
    await tab.field('Input').fill('Look back.');
    await tab.field('Cron expression').fill('0 12 15 6 *');
    await tab.sees(/Next runs: Jun 1[456]/);
    await tab.press('Create');
    await tab.press('Pause');
    await tab.sees('Resume');
    expect(await world.admin.as('ann').get('/v1/schedules/yearly?scope=group&group=ops')).toMatchObject({
      enabled: false,
    });
  });
});

test('settings send only what was changed', async () => {
  const tab = await open('/settings');
  await tab.field('Sessions').fill('30');
  await world.admin.patch('/v1/settings', { timezone: 'Asia/Seoul' });
  await tab.press('Save');
  await tab.sees(/Saved/);
  await expect
    .poll(() => world.admin.get('/v1/settings'))
    .toMatchObject({
      timezone: 'Asia/Seoul',
      sessions: { retention_days: 30 },
    });
});

test('a key is shown once and works until it is revoked, and a secret is never shown', async () => {
  const tab = await open('/keys');
  await tab.press('Create a key');
  await tab.field('Name').fill('reports');
  await tab.choose('Role', 'Auditor');
  await tab.press('Create a key', tab.dialog);
  const key = await tab.dialog.locator('code').textContent();
  await tab.check('new-key');
  const whoIsIt = () => new Api(tenon.url, key).request('GET', '/v1/me');
  expect((await whoIsIt()).body.role).toBe('auditor');
  await tab.press('Close', tab.dialog);
  await tab.dialog.waitFor({ state: 'detached' });
  expect(await tab.page.content()).not.toContain(key);

  await tab.press('Revoke', tab.main.getByRole('row', { name: 'reports' }));
  await tab.press('Revoke', tab.dialog);
  await expect.poll(async () => (await whoIsIt()).status).toBe(401);

  await tab.go('/secrets');
  await tab.press('Store a secret');
  await tab.field('Name').fill('pager');
  await tab.field('Value').fill('very private');
  await tab.press('Store a secret', tab.dialog);
  await tab.sees('${secret:pager}');
  expect(await tab.page.content()).not.toContain('very private');
});

test('the inbox allows a call with an edited input', async () => {
  const [{ run_id, session_id }] = (await world.admin.get('/v1/approvals?status=pending')).data;
  const tab = await open('/approvals');
  await tab.press('Edit and allow');
  await tab.field('Input').fill('path: notes.md\ncontent: Edited.');
  await tab.press('Edit and allow', tab.dialog);
  await tab.sees('Nothing waits for you');
  const ann = world.api.as('ann');
  expect((await ann.settled(run_id)).status).toBe('completed');
  expect((await ann.events(session_id, 'tool.completed')).at(-1).data.output).toContain('Edited.');
});

test('a user’s run shows its calls, and their content only to an admin who asks for it', async () => {
  const tab = await open(`/runs/${world.run}`);
  const rows = tab.main.getByRole('list', { name: 'Timeline' }).getByRole('listitem');
  await rows.filter({ hasText: 'read_file' }).click();
  expect(await rows.locator('summary p').allTextContents()).toEqual([
    'main:big',
    'write_file',
    'main:big',
    'read_file',
    'main:big',
  ]);
  expect(await rows.first().textContent()).toMatch(/\$\d/);
  expect(await tab.main.textContent()).not.toContain('notes.md');

  await tab.press('Show the content as ann');
  await tab.sees(markup, rows.filter({ hasText: 'read_file' }));
  await inspect(tab, 'run-content');
});

test('memory is searched, edited and explored as a graph', async () => {
  const tab = await open('/memory');
  await tab.field('Search').fill('frozen deploys');
  await expect.poll(() => tab.main.getByRole('row').count()).toBe(2);
  await tab.press('Edit');
  await tab.field('Content').fill('Deploys are frozen on Mondays.');
  await tab.press('Save', tab.dialog);
  await tab.sees('frozen on Mondays', tab.main);

  await tab.press('Add');
  await tab.field('Content').fill('The pager rotates weekly.');
  await tab.press('Add', tab.dialog);
  await expect
    .poll(async () => (await world.api.get('/v1/memories?kind=note')).data[0].content)
    .toBe('The pager rotates weekly.');

  await tab.main.getByRole('tab', { name: 'Graph' }).click();
  await tab.main.getByRole('button', { name: /^full disk/ }).press('Enter');
  await tab.sees('log rotation causes full disk');
  await tab.sees('full disk causes checkout outage');
  await tab.check('graph');
});

test('usage is drawn against the budget and downloaded, and the API page calls any route', async () => {
  const tab = await open('/usage');
  await tab.sees('Budget $400.00', tab.main.getByRole('figure', { name: 'Cost of the month so far' }));
  await tab.choose('Group by', 'User');
  await tab.main.getByRole('row', { name: /^ann/ }).waitFor();
  expect(readFileSync(await tab.download('Download CSV'), 'utf8')).toMatch(/\nann,\d+/);

  await tab.go('/api');
  await tab.choose('Route', 'GET /v1/users/{id}');
  await tab.field('YAML').fill('params: {id: ann}');
  await tab.press('Send');
  await tab.sees(/groups:\s+- ops/);
});

test('a platform admin makes a tenant with a limit, exports it, erases it and imports it again', async () => {
  const tab = await open('/tenants?new', { key: undefined });
  tab.allow(/status of 404/);
  await tab.field('Code').fill('acme');
  await tab.field('Budget (USD)').fill('25');
  await tab.choose('Budget period', 'Month');
  await tab.press('Create');
  await tab.press('Export');
  await tab.field('Passphrase (optional)').fill('twelve or more');
  const archive = await tab.download('Download', tab.dialog);
  await tab.press('Close', tab.dialog);

  await tab.press('Delete');
  expect(await tab.dialog.getByRole('button', { name: 'Delete' }).isDisabled()).toBe(true);
  await tab.field('Type its name to confirm').fill('acme');
  await tab.press('Delete', tab.dialog);
  await tab.press('Import');
  expect((await tenon.platform.request('GET', '/admin/v1/tenants/acme')).status).toBe(404);

  await tab.field('Code').fill('acme');
  await tab.dialog.locator('input[type=file]').setInputFiles(archive);
  await tab.field('Passphrase (optional)').fill('twelve or more');
  await tab.press('Import', tab.dialog);
  await tab.sees('Rows', tab.dialog);
  expect((await tenon.platform.get('/admin/v1/tenants/acme')).limits.budget).toEqual({
    usd: 25,
    period: 'month',
  });
});
