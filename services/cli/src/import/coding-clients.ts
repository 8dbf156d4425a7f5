import { join } from 'node:path';
import { z } from 'zod';
import { leaveOutFiles, readConfig } from './config-file.ts';
import type { Findings } from './draft.ts';
import { addPrompt, addRules, addSkills } from './guidance.ts';
import { addMcpServer, McpEntries, McpEntry, variablesOf } from './mcp-servers.ts';
import { addPermissions, ForeignPermissions } from './permissions.ts';

export async function importMcpFile(findings: Findings, file: string): Promise<void> {
  const draft = findings.tenant();
  const { mcpServers = {} } = (await readConfig(findings, file, z.object({ mcpServers: McpEntries }))) ?? {};
  for (const [name, entry] of Object.entries(mcpServers))
    addMcpServer(draft, name, entry, { file, field: `mcpServers.${name}` }, variablesOf(draft));
}

export async function importClaudeCode(findings: Findings, root: string): Promise<void> {
  const [draft, own] = [findings.tenant(), join(root, '.claude')];
  for (const folder of [root, own]) await addPrompt(draft, join(folder, 'CLAUDE.md'));
  await addRules(draft, join(own, 'rules'), ({ paths }) => !paths);
  await addSkills(draft, join(own, 'skills'));
  for (const name of ['.mcp.json', '.claude.json']) await importMcpFile(findings, join(root, name));
  const file = join(own, 'settings.json');
  addPermissions(
    draft,
    (await readConfig(findings, file, z.object({ permissions: ForeignPermissions })))?.permissions,
    file,
  );
  leaveOutFiles(
    findings,
    own,
    ['agents', 'commands', 'hooks', 'plugins'],
    'Only rules, skills and MCP servers are imported.',
  );
  const personal = 'It is one person’s, and what is imported binds the whole tenant.';
  leaveOutFiles(findings, root, ['CLAUDE.local.md', '.claude/settings.local.json'], personal);
}

export async function importCursor(findings: Findings, root: string): Promise<void> {
  const draft = findings.tenant();
  await addPrompt(draft, join(root, '.cursorrules'));
  await addRules(draft, join(root, '.cursor/rules'), ({ alwaysApply }) => alwaysApply === 'true');
  await addSkills(draft, join(root, '.cursor/skills'));
  await importMcpFile(findings, join(root, '.cursor/mcp.json'));
}

const Names = z.record(z.string(), z.string());
const CodexServer = McpEntry.pick({ command: true, args: true, env: true, url: true, enabled: true }).extend({
  env_vars: z.array(z.string()).default([]),
  http_headers: Names.optional(),
  env_http_headers: Names.default({}),
  bearer_token_env_var: z.string().optional(),
  tool_timeout_sec: z.number().optional(),
});

export async function importCodex(findings: Findings, root: string): Promise<void> {
  const draft = findings.tenant();
  for (const folder of [root, join(root, '.codex')]) await addPrompt(draft, join(folder, 'AGENTS.md'));
  for (const folder of ['.agents', '.codex']) await addSkills(draft, join(root, folder, 'skills'));
  await importCodexConfig(findings, join(root, '.codex/config.toml'));
  leaveOutFiles(findings, join(root, '.codex'), ['rules', 'prompts']);
}

export async function importCodexConfig(findings: Findings, file: string): Promise<void> {
  const draft = findings.tenant();
  const config = await readConfig(
    findings,
    file,
    z.object({ mcp_servers: z.record(z.string(), CodexServer).optional() }),
  );
  for (const [name, server] of Object.entries(config?.mcp_servers ?? {})) {
    const { env_vars, env_http_headers, bearer_token_env_var: bearer, tool_timeout_sec: seconds } = server;
    const fromVariables = (names: [string, string][]): Record<string, string> =>
      Object.fromEntries(names.map(([key, variable]) => [key, draft.variable(variable)]));
    const entry = {
      ...server,
      env: { ...fromVariables(env_vars.map((variable) => [variable, variable])), ...server.env },
      headers: {
        ...server.http_headers,
        ...fromVariables(Object.entries(env_http_headers)),
        ...(bearer && { Authorization: `Bearer ${draft.variable(bearer)}` }),
      },
      timeout_ms: seconds && Math.round(seconds * 1000),
    };
    addMcpServer(draft, name, entry, { file, field: `mcp_servers.${name}` }, (text) => text);
  }
}
