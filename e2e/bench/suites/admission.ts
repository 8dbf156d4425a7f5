// Has npm, Vitest and tsc fail on a small project, and folds their logs as admission does without a judge.
import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '@tenon/runtime';
import { foldRepeats } from '../../../services/session/src/judge/context/fold.ts'; // oxlint-disable-line @nx/enforce-module-boundaries
import { report } from '../measure.ts';

const cwd = join(packageRoot, '.bench/logs');
const many = (count: number, text: (n: number) => string): string =>
  Array.from({ length: count }, (_, n) => text(n)).join('\n');
const files = {
  'package.json': '{"type": "module"}',
  'vitest.config.js': 'export default {};',
  'store.ts': `export function load(id: number): { id: number } {
  for (let attempt = 0; attempt < 3; attempt++) console.warn('The store is not connected; retrying with the default settings.');
  if (id % 2 === 0) throw new Error('connection refused');
  return { id: id + 1 };
}`,
  'store.test.ts': `import { expect, test } from 'vitest';
import { load } from './store.ts';
${many(30, (n) => `test('loads ${n}', () => expect(load(${n})).toEqual({ id: ${n} }));`)}`,
  'types.ts': `interface Order { id: number; customer: { address: { city: string; zip: number } } }
const draft = { id: 1, customer: { address: { city: 'Oslo', zip: '0150' } } };
${many(40, (n) => `export const order${n}: Order = draft;`)}`,
};
mkdirSync(cwd, { recursive: true });
for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);

const bin = (path: string): string => join(packageRoot, 'node_modules', path);
const logs: Record<string, string[]> = {
  'Vitest, 30 failing tests': [bin('.bin/vitest'), 'run'],
  'tsc, 40 errors': [
    bin('@typescript/native/bin/tsc'),
    '--ignoreConfig',
    '--noEmit',
    '--types',
    '',
    'types.ts',
  ],
  'npm ls --all, of Tenon': ['npm', 'ls', '--all', '--prefix', packageRoot],
  'npm ls, with every package missing': ['npm', 'ls', '--prefix', join(cwd, 'missing')],
};
mkdirSync(join(cwd, 'missing'), { recursive: true });
copyFileSync(join(packageRoot, 'package.json'), join(cwd, 'missing/package.json'));

console.log('\nWhat admission’s rules remove from real logs');
for (const [name, [command = '', ...args]] of Object.entries(logs)) {
  const { stdout, stderr } = spawnSync(command, args, {
    cwd,
    encoding: 'utf8',
    env: { PATH: process.env.PATH, HOME: cwd, NO_COLOR: '1' },
  });
  const log = stdout + stderr;
  const folded = foldRepeats(log);
  const kept = new Set(folded.split('\n'));
  const failures = new Set(log.split('\n').filter((line) => /error|fail|missing|unmet|×/i.test(line)));
  const lost = [...failures].filter((line) => !kept.has(line)).length;
  report(name, {
    characters: log.length,
    'removed %': 100 * (1 - folded.length / log.length),
    'failure lines': failures.size,
    lost,
  });
}
