import { execFile, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { packageRoot } from '@tenon/runtime';
import { runQuietly } from '@tenon/servers';
import { steps, useSharedTenon } from '@tenon/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';

const tenon = useSharedTenon();
/** A tenant's own project, which depends on the package. */
const project = mkdtempSync(join(tmpdir(), 'tenon-client-'));

beforeAll(() => {
  runQuietly(process.execPath, [join(packageRoot, 'bin/workspace.js'), 'client']);
  mkdirSync(join(project, 'node_modules'));
  symlinkSync(packageRoot, join(project, 'node_modules/tenon'));
  symlinkSync(join(packageRoot, 'node_modules/@types'), join(project, 'node_modules/@types'));
  const [, example] = /```ts\n(.*?)```/s.exec(readFileSync(join(packageRoot, 'docs/client.md'), 'utf8'));
  writeFileSync(join(project, 'example.mts'), example);
});
afterAll(() => rmSync(project, { recursive: true }));

test('the example of the client’s page runs', async () => {
  const { api } = await tenon.tenant({
    script: steps({ calls: [{ name: 'exec', input: { command: 'rm -rf logs' } }] }, 'I was not allowed to.'),
    agent: { permissions: { mode: 'ask' } },
  });
  const { stdout } = await promisify(execFile)(process.execPath, ['example.mts'], {
    cwd: project,
    env: { TENON_URL: tenon.url, TENON_KEY: api.key },
  });
  expect(stdout).toBe('I was not allowed to.\ndefault\n');
  expect((await api.as('ann').get('/v1/sessions')).data).toMatchObject([{ title: 'From the client' }]);
});

test('its typings accept the example and refuse a wrong field', () => {
  const example = readFileSync(join(project, 'example.mts'), 'utf8');
  writeFileSync(join(project, 'wrong.mts'), example.replace('title:', 'heading:'));
  const flags = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', '--types', 'node'];
  const tsc = join(packageRoot, 'node_modules/@typescript/native/bin/tsc');
  const { stdout } = spawnSync(tsc, [...flags, 'example.mts', 'wrong.mts'], {
    cwd: project,
    encoding: 'utf8',
  });
  expect(stdout.trim().split('\n')).toEqual([expect.stringMatching(/^wrong\.mts.*'heading'/)]);
});

test('it is one small file that imports nothing', () => {
  const code = readFileSync(join(packageRoot, 'libs/client/dist/client.js'), 'utf8');
  expect(code).not.toMatch(/^import\b|\bprocess\.|\bBuffer\b/m);
  expect(gzipSync(code).length).toBeLessThan(12_000);
});
