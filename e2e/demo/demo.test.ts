import { existsSync } from 'node:fs';
import { packageRoot } from '@tenon/runtime';
import { Api, Launched, testPort } from '@tenon/testing';
import { expect, onTestFinished, test } from 'vitest';

test('the demo needs no key, shows what it promises, and leaves the console open until it is stopped', async () => {
  const variables = { TENON_PORT: String(await testPort()) };
  const demo = new Launched(process.execPath, ['bin/workspace.js', 'demo'], variables, { cwd: packageRoot });
  onTestFinished(() => demo.stop());
  const { stdout } = await demo.untilPrinted('Ctrl-C ends the demo');

  expect(stdout).toContain('The model is a script');
  expect(stdout).toMatch(/acme .*run.*\n.*\n {2}Checkout uses.*\n.*globex .*run.*\n.*\n {2}I know nothing/);
  expect(stdout).toMatch(/waits for approval.*is allowed.*printed: .*13 postmortem\.md/s);
  expect(stdout).toMatch(/kill -9 \d+.*\n {2}A run is a row[^\n]*whole, once\.\n/);
  expect(stdout).toMatch(/history disk-check.*completed/s);

  const link = new URL(/http:\S+#\S+/.exec(stdout)[0]);
  const code = link.hash.split(/[/=]/).at(-1);
  const { key } = await new Api(link.origin, '').post('/v1/sign-in/link', { code });
  expect((await new Api(link.origin, key).get('/v1/sessions')).data).toHaveLength(3);

  await demo.stop('SIGINT');
  expect(await demo.exited).toBe(0);
  expect(existsSync(/TENON_HOME=(\S+)/.exec(stdout)[1])).toBe(false);
}, 300_000);
