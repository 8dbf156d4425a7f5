import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { readEntries, writeEntries } from './entries.ts';
import { Workspace } from './workspace.ts';

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'tenon-entries-')));
afterAll(() => rmSync(scratch, { recursive: true }));

function newWorkspace() {
  const root = join(mkdtempSync(join(scratch, 'w')), 'workspace');
  mkdirSync(root);
  return new Workspace(root);
}

// Names that sort on either side of "/".
const name = fc.constantFrom(
  'a',
  'a b',
  'a.b',
  'a-',
  'a0',
  'B',
  'é',
  '😀',
  '\uFFFC',
  'new\nline',
  'workspace',
);
const { tree } = fc.letrec((tie) => ({
  tree: fc.dictionary(
    name,
    fc.oneof({ maxDepth: 3 }, fc.uint8Array({ maxLength: 2000, size: 'max' }), name, tie('tree')),
    { maxKeys: 4 },
  ),
}));

function plant(folder, children) {
  for (const [child, content] of Object.entries(children)) {
    const path = join(folder, child);
    if (content instanceof Uint8Array) writeFileSync(path, content);
    else if (typeof content === 'string') symlinkSync(content, path);
    else {
      mkdirSync(path);
      plant(path, content);
    }
  }
}

test('any tree is copied whole through pages of any size', () =>
  fc.assert(
    fc.asyncProperty(tree, fc.integer({ min: 100, max: 3000 }), async (children, room) => {
      const [from, to] = [newWorkspace(), newWorkspace()];
      plant(from.root, children);
      let page;
      do {
        page = await readEntries(from, page?.next, room);
        await writeEntries(to, page.entries);
      } while (page.next);
      expect(execFileSync('diff', ['-r', '--no-dereference', from.root, to.root], { encoding: 'utf8' })).toBe(
        '',
      );
    }),
    { seed: 9, numRuns: 40 },
  ));

test('a link is not followed, a pipe is not opened, and a name that is not UTF-8 is reported', async () => {
  const workspace = newWorkspace();
  writeFileSync(join(scratch, 'outside'), 'private');
  symlinkSync(join(scratch, 'outside'), join(workspace.root, 'link'));
  execFileSync('mkfifo', [join(workspace.root, 'pipe')]);
  mkdirSync(Buffer.concat([Buffer.from(`${workspace.root}/z`), Buffer.from([0xff])]));
  expect((await readEntries(workspace)).entries).toEqual([
    { kind: 'link', path: 'link', target: join(scratch, 'outside') },
    { kind: 'unreadable', path: 'z\uFFFD' },
  ]);
});
