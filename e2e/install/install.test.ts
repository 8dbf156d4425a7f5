import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Api, Launched, providerKey, ScriptedProvider, steps, testPort } from '@tenon/testing';
import { afterAll, expect, onTestFinished, test } from 'vitest';

// These install from the npm registry, so they inherit npm's settings, but none that this npm script set.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_(registry|cache|userconfig))|NODE_ENV|VITEST)/.test(name),
  ),
);
const run = async (cwd, command, ...args) =>
  (await promisify(execFile)(command, args, { cwd, env })).stdout.trim();

const scratch = mkdtempSync(join(tmpdir(), 'tenon-install-'));
afterAll(() => rmSync(scratch, { recursive: true }), 900_000);

async function answerAfterInstalling(name, source) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{}');
  await run(folder, 'npm', 'install', '--prefer-offline', '--no-audit', source);

  const provider = await ScriptedProvider.start();
  const port = await testPort();
  const launcher = new Launched(join(folder, 'node_modules/.bin/tenon'), ['up'], {
    TENON_HOME: join(folder, 'home'),
    TENON_PORT: String(port),
    TENON_PROVIDER_URL: provider.serve(
      steps({ calls: [{ name: 'list_files' }] }, ({ results }) => results[0]),
    ).url,
    TENON_PROVIDER_KEY: providerKey,
    TENON_MODEL: 'big',
  });
  onTestFinished(() => launcher.stop().then(() => provider.close()));
  await launcher.untilPrinted('Tenon is ready');
  const api = new Api(
    `http://127.0.0.1:${port}`,
    readFileSync(join(folder, 'home/keys/default'), 'utf8').trim(),
  );
  return (await api.ask(await api.session(), 'What is here?')).output;
}

test('installed from npm pack, tenon up serves a run', { timeout: 900_000 }, async () => {
  const tarball = (await run('.', 'npm', 'pack', '--pack-destination', scratch)).split('\n').at(-1);
  expect(await answerAfterInstalling('packed', join(scratch, tarball))).toBe('The folder is empty.');
});

test('installed from a git URL, tenon up serves a run', { timeout: 900_000 }, async () => {
  // A repository of the working tree, so that this tests what is here and needs no history.
  const git = (...args) =>
    run(
      '.',
      'git',
      '-c',
      'user.name=test',
      '-c',
      'user.email=test@example.com',
      `--git-dir=${scratch}/repo.git`,
      '--work-tree=.',
      ...args,
    );
  await run(scratch, 'git', 'init', '--bare', 'repo.git');
  await git('add', '--all');
  await git('commit', '--message', 'Snapshot');
  expect(await answerAfterInstalling('from-git', `git+file://${scratch}/repo.git`)).toBe(
    'The folder is empty.',
  );
});
