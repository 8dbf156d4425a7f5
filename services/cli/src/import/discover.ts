import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { Mistakes } from '../files/mistakes.ts';
import {
  importClaudeCode,
  importCodex,
  importCodexConfig,
  importCursor,
  importMcpFile,
} from './coding-clients.ts';
import { readSource } from './config-file.ts';
import { Findings } from './draft.ts';
import { importExecCommands, importPomeloclaw } from './pomeloclaw.ts';
import { importStem, importStemScope } from './stem.ts';
import { importStrata } from './strata.ts';

type Importer = (findings: Findings, path: string) => Promise<void>;

/** By the folder that each program keeps in a project or a home. Each is given that project or home. */
const byFolder: Record<string, Importer> = {
  '.mstem': importStem,
  '.strata-coder': (findings, root) => importStrata(findings, join(root, '.strata-coder/config.json')),
  '.codex': importCodex,
  '.claude': importClaudeCode,
  '.cursor': importCursor,
};

/** Stem's two files refer to each other, so either stands for its folder. */
const stemScope: Importer = (findings, file) => importStemScope(findings.tenant(), [dirname(file)]);

/** By a field that only that kind of file has. */
const byField: [RegExp, Importer][] = [
  [/^(platforms|servers)$/, stemScope],
  [/^mcpServers$/, importMcpFile],
  [/^mcp_servers$/, importCodexConfig],
  [/^(allowed|denied)Commands$/, importExecCommands],
  [/^(stateDir|defaultChecks|requireChecks|checks|baseUrl)$/, importStrata],
  [/^(llm|agent|exec|mcp|cron|dingtalk|ios)$/, importPomeloclaw],
];

const looseFiles = ['config.json', 'llms.json', 'strata-coder.config.json', 'local-coder.config.json'];

/** Reads a project, a home, one program's folder or one file. It writes nothing. */
export async function discover(given: string): Promise<Findings> {
  const [findings, path] = [new Findings(), resolve(given)];
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found) throw new Mistakes([{ file: given, message: 'There is no such file or folder.' }]);

  const program = byFolder[basename(path)];
  if (!found.isDirectory()) await importFile(findings, path);
  else if (program) await program(findings, dirname(path));
  else {
    for (const file of looseFiles.map((name) => join(path, name)))
      if (existsSync(file)) await importFile(findings, file);
    for (const importer of Object.values(byFolder)) await importer(findings, path);
  }
  return findings;
}

async function importFile(findings: Findings, file: string): Promise<void> {
  const fields = Object.keys((await readSource(file)).value ?? {});
  const [, importer] = byField.find(([field]) => fields.some((name) => field.test(name))) ?? [];
  if (!importer) return findings.leaveOut({ file }, 'It is no configuration that Tenon knows.');
  return (
    basename(file) === 'mcp.json' && existsSync(join(dirname(file), 'llms.json')) ? stemScope : importer
  )(findings, file);
}
