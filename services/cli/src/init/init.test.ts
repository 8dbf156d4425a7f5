import * as fc from 'fast-check';
import { parse } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { expect, test } from 'vitest';
import { clients } from './client-configs.ts';
import { withRules } from './delegation-rules.ts';
import { changeProject } from './project-file.ts';

const launch = { command: 'tenon', args: ['mcp', '--project', 'app'] };
const merge = (client, text, given = launch) => clients[client].merge(text, 'config', given);

test('a JSON config keeps all that it had, and a second merge changes nothing', async () => {
  const names = fc.stringMatching(/^[a-z]{1,6}$/).filter((name) => name !== 'tenon');
  const values = fc.dictionary(names, fc.jsonValue({ maxDepth: 2 }), { maxKeys: 3 });
  await fc.assert(
    fc.property(values, values, fc.constantFrom('', '\t', '    '), (others, servers, indent) => {
      const config = JSON.stringify({ ...others, mcpServers: servers }, null, indent);
      const merged = merge('claude', `// First.\n${config} /* Last. */`);
      const had = parse(config);
      expect(parse(merged)).toEqual({ ...had, mcpServers: { ...had.mcpServers, tenon: launch } });
      expect(merged).toMatch(/^\/\/ First[^]*Last/);
      expect(merge('claude', merged)).toBe(merged);
    }),
    { seed: 1, numRuns: 50 },
  );
});

test('an entry that is there keeps its other fields and comments', () => {
  const json = merge(
    'cursor',
    '{"mcpServers": {"tenon": {"command": "old", /* Mine. */ "env": {"A": "1"},}}}',
  );
  expect([parse(json).mcpServers.tenon, json.includes('Mine.')]).toEqual([
    { ...launch, env: { A: '1' } },
    true,
  ]);

  const toml = `[mcp_servers."tenon"] # Mine.\nargs = [\n  "a]", # old\n]\ncommand = 'old' # Kept.\n\n[mcp_servers.other]\ncommand = "other"\n`;
  const windows = { ...launch, command: String.raw`C:\$&\node.exe` };
  const merged = merge('codex', toml, windows);
  expect(parseToml(merged)).toEqual({ mcp_servers: { tenon: windows, other: { command: 'other' } } });
  expect(merged).toMatch(/Mine[^]*Kept/);
});

test('OpenCode gets the form of the version that its config is in', () => {
  const entry = { type: 'local', command: ['tenon', ...launch.args] };
  expect(parse(merge('opencode', '// Empty.'))).toEqual({ mcp: { servers: { tenon: entry } } });
  expect(parse(merge('opencode', '{"mcp": {"a": {"type": "remote"}}}')).mcp.tenon).toEqual(entry);
});

test.each([
  ['claude', '{"mcpServers": {', 'config:1: Not JSON'],
  ['claude', '[]', 'Expected an object'],
  ['claude', '{\n"mcpServers": null}', 'config:2: mcpServers: Expected an object'],
  ['claude', '{"mcpServers": {"tenon": {"url": "http://localhost"}}}', 'remote server'],
  ['codex', 'a = 1\nb =', 'config:2'],
  ['codex', 'mcp_servers = { other = { command = "a" } }', 'Write it by hand'],
])('a %s config that cannot be merged into is refused: %j', (client, text, message) => {
  expect(() => merge(client, text)).toThrow(message);
});

test('only the managed block of AGENTS.md is rewritten, and half of one is refused', () => {
  const block = withRules('', 'AGENTS.md');
  expect(withRules('Above\n<!-- tenon:start -->\nOld\n<!-- tenon:end -->\nBelow', 'AGENTS.md')).toBe(
    `Above\n${block}Below`,
  );
  expect(() => withRules('Above\n<!-- tenon:start -->\nMine', 'AGENTS.md')).toThrow('AGENTS.md:2');
});

test('a change to the project’s file leaves its !env tags as written', () => {
  const text = 'kind: project\nname: app\nspec:\n  sandbox:\n    env:\n      TOKEN: !env PATH # Mine.\n';
  expect(changeProject(text, { check: { unit: 'make' } })).toBe(
    `${text}  checks:\n    unit:\n      command: make\n`,
  );
});
