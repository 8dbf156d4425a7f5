import { AgentSpec, matchesWildcard } from '@tenon/contracts';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { asChild, commonPatterns } from './rights.ts';

const text = (...letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 4 });
const names = (list, name) => list.some((pattern) => matchesWildcard(pattern, name));

test('common patterns name nothing that either list leaves out', async () => {
  const patterns = fc.array(text('a', 'b', '*'), { maxLength: 4 });
  const property = fc.property(patterns, patterns, text('a', 'b'), (a, b, name) => {
    expect(names(commonPatterns(a, b), name) && !(names(a, name) && names(b, name))).toBe(false);
    expect(names(commonPatterns(a, ['*']), name)).toBe(names(a, name));
  });
  await fc.assert(property, { seed: 11, numRuns: 2000 });
});

const below = (child, ...above) =>
  asChild(AgentSpec.parse(child), { run_id: '', agents: Object.keys(above), tools: ['*'] }, (index) =>
    AgentSpec.parse(above[index]),
  );

test.each([
  [['*'], ['a.test'], ['a.test']],
  [['a.test'], ['*'], ['a.test']],
  [['a.test', 'b.test'], ['b.test'], ['b.test']],
  [['*'], [], []],
])('a child with the hosts %j under a parent with %j reaches %j', (child, parent, reached) => {
  expect(below({ sandbox: { hosts: child } }, { sandbox: { hosts: parent } }).sandbox.hosts).toEqual(reached);
});

test('a child cannot delegate more widely than any agent above it', () => {
  const delegating = (delegation) => ({ features: { delegation } });
  const { features } = below(
    delegating({ max_tasks: 32, max_depth: 4, models: ['p:dear'] }),
    delegating({ agents: ['scout-*'], max_depth: 3 }),
    delegating({ max_tasks: 2, max_depth: 4 }),
  );
  expect(features.delegation).toMatchObject({ max_tasks: 2, max_depth: 3, agents: ['scout-*'], models: [] });
});
