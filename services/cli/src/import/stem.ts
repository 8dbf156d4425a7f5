import { globSync } from 'node:fs';
import { basename, join } from 'node:path';
import { TenantCode } from '@tenon/contracts';
import { z } from 'zod';
import { leaveOutFiles, readConfig } from './config-file.ts';
import type { Draft, Findings } from './draft.ts';
import { addSkills } from './guidance.ts';
import { addMcpServer, McpEntries } from './mcp-servers.ts';
import { addPermissions, ForeignPermissions } from './permissions.ts';
import { StemModels } from './stem-models.ts';

const StemSettings = z.object({
  permissions: ForeignPermissions,
  env: z.record(z.string(), z.coerce.string()).default({}),
});
const modes: Record<string, string> = { allow: 'allow', bypassPermissions: 'allow', plan: 'plan' };

export async function importStem(findings: Findings, root: string): Promise<void> {
  const own = join(root, '.mstem');
  await importStemScope(findings.tenant(), [join(own, 'platform'), own], [join(root, '.mstem.json')]);
  for (const file of globSync('tenant/*/', { cwd: own })
    .toSorted()
    .map((path) => join(own, path))) {
    const code = TenantCode.safeParse(basename(file).toLowerCase());
    if (code.success) await importStemScope(findings.tenant(code.data), [file]);
    else findings.leaveOut({ file }, `It cannot be a tenant’s code: ${code.error.issues[0]?.message}`);
  }
  leaveOutFiles(findings, root, ['mstem-storage'], 'Users’ own spaces are not imported.');
}

/** An earlier folder's files come before a later one's. */
export async function importStemScope(
  draft: Draft,
  folders: string[],
  moreSettings: string[] = [],
): Promise<void> {
  const { findings } = draft;
  const filesNamed = (...names: string[]): string[] =>
    folders.flatMap((folder) => names.map((name) => join(folder, name)));
  let env: Record<string, string> = {};
  for (const file of [...filesNamed('settings.local.json', 'settings.json'), ...moreSettings]) {
    const settings = await readConfig(findings, file, StemSettings);
    addPermissions(draft, settings?.permissions, file);
    env = { ...settings?.env, ...env };
    for (const name of Object.keys(settings?.env ?? {}).filter(
      (each) => !/_KEY$|^STEM_(PERMISSION_MODE|DEF_LLM_MODEL)$/.test(each),
    ))
      findings.leaveOut({ file, field: `env.${name}` });
  }
  draft.set('agent', { permissions: { mode: modes[env.STEM_PERMISSION_MODE ?? ''] } });

  const models = new StemModels(draft, env);
  for (const file of filesNamed('llms.json')) await models.import(file);
  for (const file of filesNamed('mcp.json')) {
    const lists = await readConfig(findings, file, z.object({ servers: McpEntries, mcpServers: McpEntries }));
    for (const [name, entry] of Object.entries({ ...lists?.mcpServers, ...lists?.servers }))
      addMcpServer(draft, name, entry, { file, field: name }, models.expand);
  }
  for (const folder of folders) {
    await addSkills(draft, join(folder, 'skills'));
    const data = [
      'agents',
      'causal',
      'distill',
      'evolve',
      'hooks',
      'hooks.json',
      'memory',
      'plugins',
      'session',
      'workflows',
    ];
    leaveOutFiles(findings, folder, data, 'Its format is not documented.');
  }
}
