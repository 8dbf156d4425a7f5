import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parseDocument } from 'yaml';
import { Mistakes } from '../files/mistakes.ts';
import { readText } from '../files/read-text.ts';
import { textTags } from '../manifests/format.ts';
import { type Declared, parseManifests } from '../manifests/read.ts';

/** No upload or patch holds anything of .tenon, so a worker cannot propose a change to its own checks. */
export const projectFile = '.tenon/project.yaml';

export interface ProjectChanges {
  project?: string;
  check?: Record<string, string>;
  setup?: string;
  host?: string[];
  agent?: string;
  drafts?: boolean;
}

export async function readProject(text: string, file: string = projectFile): Promise<Declared> {
  const [declared, ...more] = await parseManifests(text, file);
  if (declared?.kind.name === 'project' && more.length === 0) return declared;
  throw new Mistakes([{ file, message: 'Expected one document, of the kind project.' }]);
}

export async function localProjectName(folder: string): Promise<string | undefined> {
  const file = join(folder, projectFile);
  return existsSync(file) ? (await readProject(await readText(file), file)).name : undefined;
}

/** Keeps the file's comments, and whatever the changes do not name. */
export function changeProject(text: string, changes: ProjectChanges): string {
  const checks = Object.entries(changes.check ?? {});
  const fields: [string[], unknown][] = [
    [['name'], changes.project],
    [['spec', 'agent'], changes.agent],
    [['spec', 'allow_drafts'], changes.drafts],
    [['spec', 'setup', 'command'], changes.setup],
    [['spec', 'setup', 'hosts'], changes.host],
    ...checks.map(([name, command]): [string[], unknown] => [['spec', 'checks', name, 'command'], command]),
  ];
  // As written: what !env and !file stand for must not end up in the file.
  const customTags = textTags(projectFile, new Set()).map((tag) => ({
    ...tag,
    resolve: (value: string) => value,
  }));
  const document = parseDocument(text, { customTags });
  const changed = fields.filter(([path, value]) => value !== undefined && document.getIn(path) !== value);
  for (const [path, value] of changed) document.setIn(path, value);
  return changed.length > 0 ? document.toString({ lineWidth: 0 }) : text;
}
