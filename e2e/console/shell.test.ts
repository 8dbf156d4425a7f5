import { useTenon } from '@tenon/testing';
import { expect, test } from 'vitest';
import { useBrowser } from './browser.ts';

const tenon = useTenon();
const browser = useBrowser();

test('the console opens under its content security policy', async () => {
  const { admin, code } = await tenon.tenant();
  const tab = await browser.open(tenon.url, { key: admin.key, path: '/nowhere' });
  await tab.page.getByText('No such page').waitFor();
  expect(await tab.page.getByTitle('Account').innerText()).toContain(code);
  await tab.check('shell');
});
