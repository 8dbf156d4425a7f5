import { execFileSync } from 'node:child_process';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { runWorkspaceTool } from '../tools/tools.ts';
import { copyFiles } from './copy-files.ts';
import { Workspace } from './workspace.ts';

const volume = realpathSync(mkdtempSync(join(tmpdir(), 'tenon-files-')));
afterAll(() => rmSync(volume, { recursive: true }));

function setUp() {
  const folder = mkdtempSync(join(volume, 'w-'));
  const [root, beside, resources] = ['workspace', 'workspace-2', 'resources'].map((name) =>
    join(folder, name),
  );
  for (const path of [join(root, 'dir'), beside, resources]) mkdirSync(path, { recursive: true });
  writeFileSync(join(root, 'file'), 'own');
  writeFileSync(join(beside, 'file'), 'classified');
  writeFileSync(join(beside, 'classified-name'), '');
  writeFileSync(join(resources, 'file'), 'bundled');
  const call = (name, input) =>
    runWorkspaceTool({
      call: { name, input },
      workspace: new Workspace(root),
      signal: new AbortController().signal,
    });
  return { folder, root, beside, resources, call };
}

test('no path and no link leads a file tool out of the workspace', async () => {
  const names = fc.constantFrom(
    '..',
    '.',
    '',
    'a',
    'b',
    'dir',
    'file',
    'new',
    'workspace',
    'workspace-2',
    'resources',
  );
  const path = fc
    .tuple(
      fc.constantFrom('', '', '', 'FOLDER/', '/workspace/'),
      fc.array(names, { minLength: 1, maxLength: 3 }),
    )
    .map(([start, parts]) => start + (parts.join('/') || '.'));
  const target = fc.oneof(
    path,
    fc.constantFrom(
      '..',
      '../workspace-2',
      '../workspace-2/file',
      '../workspace-2/new',
      '../resources',
      '../resources/file',
    ),
  );
  const links = fc.record({ a: target, b: target, 'dir/a': target });
  const linked = fc.constantFrom('a', 'b', 'dir/a', 'a/file', 'a/new', 'b/new/file', 'a/workspace-2/file');
  let refusals = 0;
  const property = fc.asyncProperty(links, fc.oneof(path, linked), async (targets, given) => {
    const { folder, root, beside, resources, call } = setUp();
    for (const [name, to] of Object.entries(targets))
      symlinkSync(to.replace(/^(FOLDER)?\//, `${folder}/`), join(root, name));
    const input = { path: given.replace(/^FOLDER/, folder) };
    const results = [
      await call('read_file', input),
      await call('list_files', { ...input, recursive: true }),
      await call('search_files', { ...input, pattern: '.' }),
      await call('edit_file', { ...input, old_text: 'd', new_text: 'D', replace_all: true }),
      await call('write_file', { ...input, content: 'changed' }),
    ];
    refusals += Number(results[0].output.includes('leads outside'));
    expect(JSON.stringify(results)).not.toMatch(/classified/);
    expect([readdirSync(folder).length, readdirSync(beside).length, readdirSync(resources)]).toEqual([
      3,
      2,
      ['file'],
    ]);
    expect([beside, resources].map((each) => readFileSync(join(each, 'file'), 'utf8'))).toEqual([
      'classified',
      'bundled',
    ]);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
  expect(refusals).toBeGreaterThan(30);
});

test('a path may be relative, absolute or through a link, while it stays inside', async () => {
  const { root, call } = setUp();
  symlinkSync('../file', join(root, 'dir/link'));
  for (const path of ['file', './dir/../file', '/workspace/file', `${root}/file`, 'dir/link'])
    expect(await call('read_file', { path })).toEqual({ status: 'ok', output: 'own' });
});

test('bundled files can be read and searched, and not changed', async () => {
  const { call } = setUp();
  expect((await call('search_files', { path: '../resources', pattern: 'bun' })).output).toBe(
    '../resources/file:1: bundled',
  );
  expect((await call('write_file', { path: '/resources/file', content: '' })).output).toBe(
    '"/resources/file" is read-only.',
  );
});

test.each([
  ['*.{ts,tsx}', ['index.ts', 'src/[id].tsx', 'src/index.ts', 'src/reindex.ts']],
  ['**/index.ts', ['index.ts', 'src/index.ts']],
  ['src/*.ts?', ['src/[id].tsx']],
  ['[id].tsx', ['src/[id].tsx']],
])('the glob %s finds its files', async (glob, found) => {
  const { call } = setUp();
  for (const path of ['index.ts', 'index.js', 'src/index.ts', 'src/reindex.ts', 'src/[id].tsx'])
    await call('write_file', { path, content: 'needle' });
  const { output } = await call('search_files', { glob, pattern: 'needle' });
  expect(output.split('\n').map((line) => line.split(':')[0])).toEqual(found);
});

test('what is not a text file gets a clear answer, and a pipe is never opened', async () => {
  const { root, call } = setUp();
  execFileSync('mkfifo', [join(root, 'pipe')]);
  writeFileSync(join(root, 'binary'), Buffer.from([0xff, 0x00, 0xc3]));
  const answers = await Promise.all(
    ['pipe', 'dir', 'binary', 'absent'].map((path) => call('read_file', { path })),
  );
  expect(answers.map(({ output }) => output)).toEqual([
    '"pipe" is not a regular file.',
    '"dir" is a folder.',
    '"binary" is not UTF-8 text.',
    '"absent": no such file or directory',
  ]);
});

test('an edit keeps a file’s line ends and mark, and refuses text that is absent or ambiguous', async () => {
  const { root, call } = setUp();
  await call('write_file', { path: 'new/deep/a.txt', content: '\uFEFFone\r\ntwo\r\ntwo\r\n' });
  const edit = async (old_text, new_text) =>
    (await call('edit_file', { path: 'new/deep/a.txt', old_text, new_text })).output;
  expect(await edit('two', '2')).toContain('occurs 2 times');
  expect(await edit('three', '3')).toContain('does not occur');
  await edit('one\ntwo', '$&\n2');
  expect(readFileSync(join(root, 'new/deep/a.txt'), 'utf8')).toBe('\uFEFF$&\r\n2\r\ntwo\r\n');
});

test('a long file is read in pages', async () => {
  const { call } = setUp();
  await call('write_file', { path: 'file', content: 'a\nb\nc\n' });
  expect((await call('read_file', { path: 'file', offset: 2, limit: 1 })).output).toBe(
    'b\n[The file has 3 lines. Go on with offset 3.]',
  );
});

test('a folder that cannot be opened does not end a listing or a search, and a copy names it', async () => {
  const { root, call } = setUp();
  mkdirSync(Buffer.concat([Buffer.from(`${root}/dir/caf`), Buffer.of(0xe9)]));
  expect((await call('list_files', { recursive: true })).output).toBe('dir/\ndir/caf\uFFFD/\nfile');
  expect((await call('search_files', { pattern: 'own' })).output).toBe('file:1: own');
  await expect(copyFiles(new Workspace(root), new Workspace(setUp().root))).rejects.toThrow(
    '"dir/caf\uFFFD" cannot be copied',
  );
});
