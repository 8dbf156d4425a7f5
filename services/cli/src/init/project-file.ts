import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Document, isScalar, parseDocument } from 'yaml';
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
  if (!existsSync(file)) return undefined;
  const text = await readText(file);
  // A member may lack the secrets that the file names. Only a file without a plain name is read in full.
  const name: unknown = asWritten(text).get('name', true);
  return isScalar(name) && !name.tag ? String(name.value) : (await readProject(text, file)).name;
}

/** Leaves !env and !file unresolved. */
function asWritten(text: string): Document {
  const customTags = textTags(projectFile, new Set()).map((tag) => ({
    ...tag,
    resolve: (value: string) => value,
  }));
  return parseDocument(text, { customTags });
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
  // What !env and !file stand for must not end up in the file.
  const document = asWritten(text);
  const changed = fields.filter(([path, value]) => value !== undefined && document.getIn(path) !== value);
  for (const [path, value] of changed) document.setIn(path, value);
  return changed.length > 0 ? document.toString({ lineWidth: 0 }) : text;
}
