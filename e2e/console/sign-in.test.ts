import { readKey } from '@tenon/servers';
import { Api, providerKey, ScriptedProvider, TestIssuer, useTenon } from '@tenon/testing';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { useBrowser } from './browser.ts';

const issuer = await TestIssuer.start({ ann: { groups: ['red', 'blue'] } });
afterAll(() => issuer.close());
const tenon = useTenon({ variables: { ...issuer.variables, TENON_TRUSTED_PROXIES: '127.0.0.1' } });
const browser = useBrowser();
const button = (page, name) => page.getByRole('button', { name, exact: true });

test('the link that tenon up prints leads through the first run to an answer, and works once', async () => {
  // On a port that no tenant may reach yet, as a new user's Ollama is.
  const provider = await ScriptedProvider.start();
  onTestFinished(() => provider.close());
  const model = provider.serve(({ index }) =>
    index === 0 ? 'Hello, it is all working.' : 'Your first answer.',
  );
  const [, path] = /http\S+#(\S+)/.exec(tenon.launcher.stdout);
  const tab = await browser.open(tenon.url, { path });
  const { page } = tab;
  tab.allow(/status of (403|502).*chat\/completions/);

  await page.getByRole('heading', { name: 'Connect a model' }).waitFor();
  await tab.check('first-run');
  await page.getByText('Other', { exact: true }).click();
  await page.getByLabel('Address').fill(model.url);
  await page.getByLabel('API key').fill('a wrong key');
  await page.getByRole('textbox', { name: 'Model' }).fill('big');
  await button(page, 'Test and save').click();
  await button(page, `Allow ${provider.host} and test again`).click();
  await page.getByRole('alert').getByText(/401/).waitFor();
  await tab.check('first-run-refused');
  const admin = new Api(tenon.url, readKey(tenon.home, 'default'));
  expect((await admin.get('/v1/providers')).data).toEqual([]);

  await page.getByLabel('API key').fill(` ${providerKey} `);
  await button(page, 'Test and save').click();
  await page.getByText('Hello, it is all working.').waitFor();
  await page.getByRole('link', { name: 'Start chatting' }).click();
  await page.getByRole('textbox', { name: 'Message' }).fill('Hello');
  await page.keyboard.press('Enter');
  await page.getByText('Your first answer.').waitFor();
  expect((await admin.get('/v1/settings')).models.default).toBe('main:big');

  const held = JSON.parse(await page.evaluate(() => localStorage.getItem('tenon.credentials')));
  expect(held.platform).not.toBe(tenon.platform.key);
  const listTenants = async (pass) =>
    (await new Api(tenon.url, pass).request('GET', '/admin/v1/tenants')).status;
  expect(await listTenants(held.platform)).toBe(200);
  expect(await listTenants(held.platform.replace('tnp_', 'tnp_9'))).toBe(401);
  expect(tenon.launcher.stdout).not.toContain(held.tenant);
  await page.getByTitle('Account').click();
  await page.getByRole('menuitem', { name: 'Sign out' }).click();
  await page.getByRole('heading', { name: 'Sign in' }).waitFor();
  await expect
    .poll(async () => (await new Api(tenon.url, held.tenant).request('GET', '/v1/me')).status)
    .toBe(401);
  await expect.poll(() => listTenants(held.platform)).toBe(401);

  tab.allow(/status of 401.*sign-in\/link/);
  await page.goto(`${tenon.url}/#${path}`);
  await page.getByText('This link has been used').waitFor();
});

test('a key signs in to the page that was asked for, and its revocation signs out', async () => {
  const { admin } = await tenon.tenant();
  const member = await admin.post('/v1/keys', { role: 'member', user: 'ann' });
  const session = await admin.as('ann').session({ title: 'Asked for' });
  const tab = await browser.open(tenon.url, { path: `/chat/${session}`, dark: true });
  const { page } = tab;
  tab.allow(/status of 401/);
  await page.getByLabel('API key').fill('tn_unknown');
  await page.keyboard.press('Enter');
  await page.getByText('This key is not known').waitFor();
  await tab.check('sign-in');

  await page.getByLabel('API key').fill(member.key);
  await page.keyboard.press('Enter');
  await page.getByRole('heading', { name: 'Asked for' }).waitFor();
  expect(await page.getByRole('link', { name: 'Providers' }).count()).toBe(0);
  await admin.delete(`/v1/keys/${member.id}`);
  await page.getByText('has been revoked').waitFor();
});

test('a person signs in at the issuer, has the token renewed, and switches between tenants', async () => {
  const red = await tenon.tenant({ tenant: { oidc: { roles: { red: 'admin' } } } });
  const blue = await tenon.tenant({ tenant: { name: 'Blue', oidc: { roles: { blue: 'member' } } } });
  const tab = await browser.open(tenon.url);
  const { page } = tab;
  tab.allow(new RegExp(issuer.host));
  await page.goto(`${tenon.url}/?code=stolen&state=guessed`);
  await page.getByText('This sign-in was not started in this tab').waitFor();

  await page.getByLabel('Tenant', { exact: true }).fill(red.code);
  await button(page, 'Use single sign-on').click();
  await button(page, 'ann').click();
  const account = page.getByTitle('Account');
  await account.getByText(`Admin · ${red.code}`).waitFor();
  expect(page.url()).not.toContain('code=');

  const exchanges = () => issuer.requests.filter((path) => path === '/token').length;
  const before = exchanges();
  await page.evaluate(() => {
    const held = JSON.parse(localStorage.getItem('tenon.credentials'));
    const person = { ...held.person, token: 'expired', expires_at: new Date().toISOString() };
    localStorage.setItem('tenon.credentials', JSON.stringify({ ...held, tenant: 'expired', person }));
  });
  await page.reload();
  await account.click();
  await page.getByRole('menuitem', { name: 'Switch to Blue' }).click();
  await account.getByText(`Member · ${blue.code}`).waitFor();
  expect(exchanges()).toBe(before + 1);
  await page.getByRole('textbox', { name: 'Message' }).fill('Hello');
  await page.keyboard.press('Enter');
  await page.getByText('You said: Hello').waitFor();
  expect([red.model.requests.length, blue.model.requests.length]).toEqual([0, 1]);
});

test('a token that cannot be renewed just now is used until it expires', async () => {
  const { admin, code } = await tenon.tenant();
  const tab = await browser.open(tenon.url);
  const { page } = tab;
  tab.allow(/503/);
  await page.route('**/v1/sign-in/token', (route) => route.fulfill({ status: 503 }));
  await page.evaluate((token) => {
    const expires_at = new Date(Date.now() + 29_000);
    const person = { token, refresh_token: 'r', expires_at, name: 'ann', tenants: [] };
    localStorage.setItem('tenon.credentials', JSON.stringify({ tenant: token, person }));
  }, admin.key);
  await page.reload();
  expect(await page.getByTitle('Account').getByText(code).textContent()).toBe(`Admin · ${code}`);
});

test('a narrow screen follows the browser’s language, and keeps the choice of another', async () => {
  const { admin } = await tenon.tenant();
  const tab = await browser.open(tenon.url, { key: admin.key, language: 'ja-JP', narrow: true });
  const { page } = tab;
  await page.getByText('何から始めましょうか？').waitFor();
  await button(page, 'ナビゲーション').click();
  await button(page, '言語').click();
  await page.getByRole('menuitem', { name: '한국어' }).click();
  await button(page, '화면 모드').click();
  await page.getByRole('menuitem', { name: '다크' }).click();
  await page.getByRole('menu').waitFor({ state: 'detached' });
  await tab.check('narrow-navigation');
  await page.reload();
  await page.getByText('무엇부터 시작할까요?').waitFor();
  expect(
    await page.evaluate(() => [
      document.documentElement.lang,
      document.documentElement.dataset.mantineColorScheme,
      document.documentElement.scrollWidth,
    ]),
  ).toEqual(['ko', 'dark', 390]);
});

test('a link is made by the platform admin alone, and gives no more than was asked', async () => {
  const { admin, code } = await tenon.tenant();
  expect((await admin.request('POST', '/admin/v1/console-links', { tenant: code })).status).toBe(403);
  expect((await tenon.platform.request('POST', '/admin/v1/console-links', { tenant: 'none' })).status).toBe(
    404,
  );

  const { path } = await tenon.platform.post('/admin/v1/console-links', { tenant: code, user: 'ann' });
  const redeem = () =>
    new Api(tenon.url, 'none').request('POST', '/v1/sign-in/link', { code: path.split('/').at(-1) });
  const answers = await Promise.all([redeem(), redeem(), redeem()]);
  expect(answers.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 401, 401]);
  const { key, platform_pass } = answers.find(({ status }) => status === 200).body;
  expect(platform_pass).toBeNull();
  expect(await new Api(tenon.url, key).get('/v1/me')).toMatchObject({
    tenant: code,
    role: 'admin',
    user: 'ann',
  });
});

test('a browser’s pass cannot make a link for a new pass', async () => {
  const asked = { tenant: (await tenon.tenant()).code, platform: true };
  const { path } = await tenon.platform.post('/admin/v1/console-links', asked);
  const redeemed = await new Api(tenon.url, 'none').post('/v1/sign-in/link', {
    code: path.split('/').at(-1),
  });
  const pass = new Api(tenon.url, redeemed.platform_pass);
  expect((await pass.request('GET', '/admin/v1/tenants')).status).toBe(200);
  expect((await pass.request('POST', '/admin/v1/console-links', asked)).status).toBe(403);
});

test('the gateway names itself with the scheme that a trusted proxy was reached by', async () => {
  const { api } = await tenon.tenant();
  const card = '/v1/agents/default/.well-known/agent-card.json';
  const { body } = await api.request('GET', card, undefined, { 'x-forwarded-proto': 'https' });
  expect(new URL(body.url).origin).toBe(tenon.url.replace('http:', 'https:'));
});

test('the sign-in routes share a limit for each address that a trusted proxy names', async () => {
  const stranger = new Api(tenon.url, 'none');
  const from = (address, path, body) =>
    stranger.request('POST', `/v1/sign-in/${path}`, body, { 'x-forwarded-for': address });
  for (let sent = 0; sent < 300; sent += 20) {
    const answers = await Promise.all(
      Array.from({ length: 20 }, () => from('127.0.0.2', 'link', { code: 'a' })),
    );
    expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([401]));
  }
  for (const [path, body] of [
    ['link', { code: 'a' }],
    ['device', {}],
    ['token', { grant: 'device', device_code: 'a' }],
  ]) {
    const { status, headers } = await from('127.0.0.2', path, body);
    expect([status, headers.has('retry-after')], path).toEqual([429, true]);
  }
  expect((await from('127.0.0.3', 'link', { code: 'a' })).status).toBe(401);
});
