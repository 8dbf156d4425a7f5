import { existsSync, globSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { z } from 'zod';
import { sideOf } from '../client/connect.ts';
import { itemsOf, parseJsonc, type Source } from '../files/jsonc.ts';
import { gatherMistakes, type Located, mistakeAt, Mistakes, parseAt, type Path } from '../files/mistakes.ts';
import { readText } from '../files/read-text.ts';
import { parseYaml } from '../files/yaml.ts';
import { Manifest, type Spec, textTags } from './format.ts';
import { isScoped, type Kind, nameParameter } from './kind.ts';
import { findKind, kinds, noSuchKind, patched, settings, tenantKind } from './kinds.ts';
import { type Address, labelOf } from './remote.ts';
import { skillKind } from './skill-kind.ts';

/** A manifest that has been checked, as far as that takes no server. */
export interface Declared extends Address {
  spec: Spec;
  source: Located;
  /** The values that came from the environment, which are never shown. */
  concealed: ReadonlySet<string>;
}

export interface ReadOptions {
  recursive?: boolean;
  /** For the documents that name none. */
  tenant?: string;
}

/** Reads files and folders, in the order in which their documents are applied. It throws all their mistakes at once. */
export async function readManifests(paths: string[], options: ReadOptions = {}): Promise<Declared[]> {
  const files = new Set(paths.flatMap((path) => filesAt(path, options)));
  const read = await gatherMistakes([...files], async (file) =>
    parseManifests(await readText(file), file, options),
  );
  const all = read.flat().toSorted((a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind));
  if (all.length === 0) throw new Mistakes(paths.map((file) => ({ file, message: 'It holds no document.' })));

  const declaresTenants = all.some(({ kind }) => kind === tenantKind);
  const first = new Map(all.toReversed().map((declared) => [labelOf(declared), declared]));
  return gatherMistakes(all, (declared) => {
    const { source } = first.get(labelOf(declared)) ?? declared;
    if (source !== declared.source)
      refuse(declared.source, ['name'], `This is declared at ${source.file}:${source.lineOf([])} already.`);
    if (declaresTenants && !declared.tenant && sideOf(declared.kind.put) === 'tenant')
      refuse(declared.source, ['tenant'], 'These files declare tenants, so say whose this is.');
    return declared;
  });
}

export async function parseManifests(
  text: string,
  file: string,
  options: ReadOptions = {},
): Promise<Declared[]> {
  const concealed = new Set<string>();
  const sources = /\.jsonc?$/i.test(file)
    ? [parseJsonc(text, file)].filter(({ value }) => value !== undefined)
    : parseYaml(text, file, textTags(file, concealed));
  return gatherMistakes(sources.flatMap(itemsOf), (source) => ({ ...declare(source, options), concealed }));
}

function filesAt(path: string, { recursive }: ReadOptions): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  const skills = globSync('**/SKILL.md', { cwd: path }).map((file) => `${dirname(file)}/`);
  return globSync(recursive ? '**/*' : '*', { cwd: path })
    .filter((file) => /\.(ya?ml|jsonc?)$/i.test(file) && !skills.some((skill) => file.startsWith(skill)))
    .toSorted()
    .map((file) => join(path, file));
}

function refuse(source: Located, path: Path, message: string): never {
  throw new Mistakes([mistakeAt(source, path, message)]);
}

function declare(source: Source, options: ReadOptions): Omit<Declared, 'concealed'> {
  const manifest = parseAt(source, [], Manifest, source.value);
  const kind = findKind(manifest.kind) ?? refuse(source, ['kind'], noSuchKind(manifest.kind));
  const parameter = nameParameter(kind);
  const isPlatform = sideOf(kind.put) === 'platform';
  const takes = { name: parameter, tenant: !isPlatform, scope: isScoped(kind), group: isScoped(kind) };
  for (const field of ['name', 'tenant', 'scope', 'group'] as const)
    if (manifest[field] !== undefined && !takes[field])
      refuse(source, [field], `The kind ${kind.name} has none.`);
  if (parameter) parseAt(source, ['name'], kind.get.params?.shape[parameter] as z.ZodType, manifest.name);

  const { name, group, scope = group === undefined ? undefined : 'group' } = manifest;
  const tenant = isPlatform ? undefined : (manifest.tenant ?? options.tenant);
  return { kind, name, tenant, scope, group, source, spec: specIn(source, kind, manifest.spec ?? {}) };
}

function specIn(source: Located, kind: Kind, written: Spec): Spec {
  if (kind === settings) {
    parseAt(source, ['spec'], kind.schema, patched({}, written));
    return written;
  }
  const spec = parseAt(source, ['spec'], kind.schema, written) as Spec;
  if (kind !== skillKind || typeof spec.folder !== 'string') return spec;
  const folder = resolve(dirname(source.file), spec.folder);
  if (!existsSync(join(folder, 'SKILL.md'))) refuse(source, ['spec', 'folder'], `${folder} has no SKILL.md.`);
  return { ...spec, folder };
}
