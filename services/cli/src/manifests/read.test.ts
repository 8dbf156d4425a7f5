import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeText } from '../files/read-text.ts';
import { fromEnv, writeManifests } from './format.ts';
import { parseManifests } from './read.ts';

const specs = async (bytes, file) =>
  (await parseManifests(decodeText(Buffer.from(bytes), file), file)).map(({ name, spec }) => ({
    name,
    spec,
  }));

const clean = 'kind: agent\nname: ops\nspec:\n  instructions: |\n    Één\n    两\n  tools: [exec]\n';

test.each([
  ['a byte order mark and CRLF', 'a.yaml', `\uFEFF${clean.replaceAll('\n', '\r\n')}`],
  ['empty documents and comments', 'a.yml', `---\n# ours\n---\n${clean}...\n---\n`],
  ['another spelling of the kind', 'a.yaml', clean.replace('agent', 'Agents')],
  ['a replacement character', 'a.yaml', `# \uFFFD\n${clean}`],
  ['a merge key', 'a.yaml', clean.replace('tools: [exec]', '<<: {tools: [exec]}')],
  [
    'JSON with comments and trailing commas',
    'a.json',
    '\uFEFF[\r\n// {"kind": "agent", "name": "old"},\r\n{"kind": "agent", /* x */ "name": "ops", "spec": {"instructions": "Één\\n两\\n", "tools": ["exec",],},},]',
  ],
])('a file with %s reads like a clean one', async (_, file, text) => {
  expect(await specs(text, file)).toEqual(await specs(clean, 'a.yaml'));
});

test.each([
  ['a.yaml', `${clean}  limits:\n    max_step: 3`, 'a.yaml:9: spec.limits.max_step: There is no such field.'],
  [
    'a.yaml',
    `${clean}  sandbox:\n    env: {PORT: 80}`,
    'a.yaml:9: spec.sandbox.env.PORT: Expected text: put the value in quotes.',
  ],
  [
    'a.yaml',
    `${clean}---\nkind: provider\nname: p\nspec:\n  protocol: openai`,
    'a.yaml:11: spec.base_url: This field is missing.',
  ],
  ['a.yaml', `${clean}  tools: []`, 'a.yaml:8: Map keys must be unique'],
  ['a.yaml', `${clean}\tmodel: x`, 'a.yaml:8: Tabs are not allowed'],
  [
    'a.yaml',
    `${clean}  model: !env TENON_NOT_SET`,
    'a.yaml:8: The environment variable TENON_NOT_SET is not set.',
  ],
  ['a.yaml', `${clean}  model: !secret x`, 'a.yaml:8: Unresolved tag: !secret'],
  ['a.yaml', 'kind: robot', 'a.yaml:1: kind: There is no kind "robot".'],
  ['a.yaml', 'kind: agent\nname: a b', 'a.yaml:2: name: Use 1 to 64'],
  ['a.yaml', Buffer.from(clean, 'latin1'), 'a.yaml: This is not UTF-8 text.'],
  ['a.yaml', '# \uFFFD\r\n\0', 'a.yaml: This is not UTF-8 text.'],
  ['a.json', '{"kind": "agent",\n"name": "a"\n"spec": {}}', 'a.json:3: Not JSON: comma expected.'],
  ['a.json', '{"kind": "agent",\n"name": "a",\n"name": "b"}', 'a.json:3: name: This field is given twice.'],
  [
    'a.json',
    '[{"kind": "agent", "name": "a",\n"spec": {"tools": ["a",\n1]}}]',
    'a.json:3: spec.tools.1: Expected text',
  ],
])('a mistake is named with its place: %#', async (file, text, message) => {
  await expect(specs(text, file)).rejects.toThrow(message);
});

test('any text is read back as it was written, and is never taken for a tag', async () => {
  const piece = fc.constantFrom(
    '!env HOME',
    '!file x',
    '\n',
    '\r',
    '---',
    ' ',
    '#',
    ': ',
    '\t',
    '"',
    '\x1b',
    'é',
    '*a',
    '1',
    'null',
  );
  await fc.assert(
    fc.asyncProperty(fc.string({ unit: piece }), async (instructions) => {
      const [read] = await specs(
        writeManifests([{ kind: 'agent', name: 'a', spec: { instructions } }]),
        'a.yaml',
      );
      expect(read.spec.instructions).toBe(instructions);
    }),
    { seed: 10, numRuns: 300 },
  );
});

test('a written reference to a variable is read as its value', async () => {
  const text = writeManifests([{ kind: 'secret', name: 'a', spec: { value: fromEnv('PATH') } }]);
  expect(text).toContain('value: !env PATH');
  expect(await specs(text, 'a.yaml')).toEqual([{ name: 'a', spec: { value: process.env.PATH } }]);
});
