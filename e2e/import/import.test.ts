import { globSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Api, Launched, useSharedTenon } from '@tenon/testing';
import { afterAll, expect, test } from 'vitest';
import { setUps } from './set-ups.ts';

const tenon = useSharedTenon();
const scratch = mkdtempSync(join(tmpdir(), 'tenon-import-'));
afterAll(() => rmSync(scratch, { recursive: true }));

const asWindowsSaves = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

function project(files, save = (text) => text) {
  const root = mkdtempSync(join(scratch, 'project-'));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), save(text));
  }
  return root;
}

async function cli(args, variables = {}) {
  const known = {
    GH_TOKEN: 'sk-github-key',
    STEM_LLM_BAILIAN_API_KEY: 'sk-bailian-key',
    OPENAI_API_KEY: 'sk-not-ours',
  };
  const launched = Launched.tenon(args, { HOME: scratch, TENON_URL: tenon.url, ...known, ...variables });
  return Object.assign(launched, { code: await launched.exited });
}

const everyFile = (root) =>
  globSync(['**', '.*', '.*/**'], { cwd: root })
    .toSorted()
    .map((path) => [path, statSync(join(root, path)).mtimeMs]);

/** Imports a set-up as it is and as Windows saves it, checks that both give the same, and applies the second. */
async function migrate(name) {
  const [plain, windows] = await Promise.all(
    [undefined, asWindowsSaves].map(async (save) => {
      const root = project(setUps[name], save);
      const [before, output] = [everyFile(root), `${root}-out`];
      const { stdout, stderr, code } = await cli([
        'import',
        root,
        '--output',
        output,
        '--json',
        '--tenant',
        name,
      ]);
      expect({ stderr, code }).toEqual({ stderr: '', code: 0 });
      expect(everyFile(root)).toEqual(before);
      return { output, report: JSON.parse(stdout), yaml: readFileSync(join(output, 'tenon.yaml'), 'utf8') };
    }),
  );
  expect(windows.yaml).toBe(plain.yaml);
  expect(windows.yaml + JSON.stringify(windows.report)).not.toMatch(/sk-\w+-key|pg-password/);

  await tenon.platform.put(`/admin/v1/tenants/${name}`, {});
  const applied = await cli(['apply', '-f', windows.output], { TENON_ADMIN_KEY: tenon.platform.key });
  expect(applied.code, applied.stderr).toBe(0);
  const leftOut = windows.report.left_out.map(
    ({ file, field }) => field ?? file.replace(/^.*project-\w+\//, ''),
  );
  return {
    admin: await adminOf(name),
    leftOut,
    toDo: windows.report.to_do.join('\n'),
    output: windows.output,
  };
}

async function adminOf(code) {
  return new Api(
    tenon.url,
    (await tenon.platform.post(`/admin/v1/tenants/${code}/keys`, { role: 'admin' })).key,
  );
}

const names = async (admin, kind) => (await admin.get(`/v1/${kind}`)).data.map(({ name }) => name);

test('Stem’s models, MCP servers, skills and tenants come over, with keys as secrets', async () => {
  const { admin, leftOut, toDo, output } = await migrate('stem');

  expect(await admin.get('/v1/providers/BaiLian')).toMatchObject({
    api_key: '${secret:STEM_LLM_BAILIAN_API_KEY}',
    auth_header: 'bearer',
    models: {
      'qwen3.8-max': {
        context: '1M',
        thinking: 2048,
        pricing: { cache_read: 0.26 },
        search_mcp: 'web/search',
      },
    },
  });
  expect(await admin.get('/v1/settings')).toMatchObject({
    models: { default: 'BaiLian:qwen3.8-max', fast: 'deep:chat' },
    web: { search: { kind: 'tavily', api_key: '${secret:STEM_TAVILY_API_KEY}' } },
  });
  expect((await admin.get('/v1/mcp-servers/local')).env.API_KEY).toBe('${secret:deep-key}');
  expect(readFileSync(join(output, 'tenon.yaml'), 'utf8')).toMatch(
    /HOST: https:\/\/deep.example\s+PRICE: \$5/,
  );
  expect((await admin.get('/v1/mcp-servers/web')).headers.Authorization).toBe(
    'Bearer ${secret:bailian-search_mcp_key}',
  );
  expect((await admin.get('/v1/agents/default')).permissions.allow).toEqual([
    'mcp__web__*',
    'exec(git status *)',
  ]);
  expect(JSON.stringify((await admin.get('/v1/skills/triage')).files)).toContain('notes/steps.txt');
  expect(await names(admin, 'secrets')).toEqual(
    expect.arrayContaining(['deep-key', 'STEM_LLM_BAILIAN_API_KEY']),
  );
  expect(statSync(join(output, 'secrets.yaml')).mode & 0o777).toBe(0o600);

  const acme = await adminOf('acme');
  expect([await names(acme, 'providers'), await names(acme, 'secrets')]).toEqual([['own'], ['own-key']]);
  expect(leftOut).toEqual([
    'env.STEM_DEF_LANGUAGE',
    'platforms.BaiLian.models.qwen3.8-max.thinking_flag',
    'lost',
    'socket',
    '.mstem/platform/workflows',
  ]);
  expect(toDo).toContain('tenon secret set STEM_TAVILY_API_KEY');
});

test('Pomeloclaw’s configuration, commands and workspace come over', async () => {
  const { admin, leftOut, toDo, output } = await migrate('pomeloclaw');

  expect(await admin.get('/v1/settings')).toMatchObject({
    models: { default: 'second:two', embedding: 'embedding:vec' },
    memory: { vector_weight: 0.6, users_read_team: false, conversation: { ttl_days: 14 } },
    timezone: 'Asia/Shanghai',
  });
  expect(await admin.get('/v1/agents/default')).toMatchObject({
    permissions: {
      allow: ['exec(ls *)', 'exec(kubectl *)'],
      deny: ['exec(rm *)'],
      approval_ttl_seconds: 300,
    },
    features: { compaction: { max_tokens: 80_000 } },
  });
  expect(await admin.get('/v1/mcp-servers/weather')).toMatchObject({
    enabled: false,
    headers: { Authorization: 'Bearer ${secret:API_TOKEN}' },
  });
  expect((await admin.get('/v1/channels/dingtalk')).dingtalk).toMatchObject({
    client_id: 'ding1',
    replies: 'card',
  });
  expect((await admin.get('/v1/prompts/AGENTS.md')).content).toBe('先看告警。\n');
  expect(await admin.get('/v1/schedules/daily')).toMatchObject({
    timezone: 'Asia/Shanghai',
    deliver: 'conversation:dingtalk/cid42',
  });
  expect(await names(admin, 'skills')).toEqual(['alerts']);
  expect(leftOut).toEqual(expect.arrayContaining(['agent.memory.pgsql', 'web', 'workspace/memory', 'Once']));

  // It is set, and belongs to other programs.
  expect(toDo).toContain('tenon secret set OPENAI_API_KEY');
  expect(readFileSync(join(output, 'secrets.yaml'), 'utf8')).not.toContain('OPENAI');
});

test('a server that Pomeloclaw has disabled stays so while MCP is on', async () => {
  const servers = { off: { url: 'https://off.example/mcp', disabled: true } };
  const root = project({
    ...setUps.pomeloclaw,
    'config.json': JSON.stringify({ agent: {}, mcp: { enabled: true, servers } }),
  });
  expect((await cli(['import', root])).stdout).toMatch(/name: off\n(.+\n)*  enabled: false/);
});

test('Strata Coder’s model and checks come over', async () => {
  const { admin, leftOut } = await migrate('strata');
  expect((await admin.get('/v1/providers/strata')).models.coder).toMatchObject({
    reasoning_effort: 'low',
    max_output_tokens: 13_000,
  });
  expect(await admin.get('/v1/projects/default')).toMatchObject({
    agent: 'strata',
    checks: { unit: { command: "node --test 'test/my unit.test.js'", timeout_seconds: 60 } },
    default_checks: ['unit'],
  });
  expect(leftOut).toEqual(['stateDir']);
});

test('the rules, skills and MCP servers of Claude Code, Cursor and Codex come over together', async () => {
  const { admin, leftOut } = await migrate('clients');

  expect((await admin.get('/v1/prompts/AGENTS.md')).content).toBe(
    'Run the tests.\n\nWrite short commits.\n\nUse tabs.\n\nPrefer const.\n',
  );
  expect(await names(admin, 'skills')).toEqual(['release', 'review', 'rules-api', 'rules-react-rules']);
  expect((await admin.get('/v1/skills/rules-react-rules')).description).toBe(
    'React: components Read before working on **/*.tsx, *.jsx',
  );
  expect((await names(admin, 'mcp-servers')).toSorted()).toEqual(['My-Docs', 'db', 'github', 'tracker']);
  expect(await admin.get('/v1/mcp-servers/github')).toMatchObject({ url: 'https://gh.example/mcp' });
  expect(await admin.get('/v1/mcp-servers/tracker')).toMatchObject({
    timeout_ms: 30_000,
    headers: { Authorization: 'Bearer ${secret:TRACKER_TOKEN}' },
  });
  expect((await admin.get('/v1/agents/default')).permissions).toMatchObject({
    allow: ['exec(npm run *)', 'write_file(test.ts)', 'write_file(*/test.ts)'],
    deny: ['read_file(secrets/*)'],
  });
  expect(leftOut).toEqual([
    'model',
    '.claude/skills/bare/SKILL.md',
    'hooks',
    'permissions.allow',
    'CLAUDE.local.md',
    'mcpServers.github',
  ]);
});

test('one file is printed, a broken one is named with its line, and no folder is written over', async () => {
  const root = project({
    'exec-commands.json': '{"deniedCommands": ["rm"]}',
    '.mcp.json': '{\n"mcpServers": {"a": }\n}',
  });
  const file = join(root, 'exec-commands.json');
  const [printed, broken, occupied] = await Promise.all([
    cli(['import', file]),
    cli(['import', root]),
    cli(['import', file, '-o', root]),
  ]);
  expect(printed.stdout).toContain('- exec(rm *)');
  expect([broken.stdout, broken.stderr]).toEqual(['', expect.stringContaining('.mcp.json:2: Not JSON')]);
  expect(occupied.stderr).toContain('is not empty');
});
