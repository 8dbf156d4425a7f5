import { cpSync, existsSync, mkdirSync, readdirSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { TenonError } from '@tenon/contracts';
import { type Manifest, writeManifests } from '../manifests/format.ts';
import type { Findings } from './draft.ts';

/** `home` is the tenant of the documents that have none. Beside declared tenants, each document must name its own. */
export function manifestsOf({ drafts }: Findings, home: string | undefined): Manifest[] {
  const codes = [...drafts.keys()].filter((code) => code !== undefined);
  const documents = [...drafts.values()].flatMap((draft) => draft.manifests());
  const rest = home ?? (codes.length > 0 ? 'default' : undefined);
  const clash = codes.includes(rest ?? '') && documents.some(({ tenant }) => !tenant);
  if (clash)
    throw new TenonError(
      'invalid_request',
      `The set-up has a tenant "${rest}" of its own. Name another for the rest with --tenant.`,
    );
  return [
    ...codes.map((name) => ({ kind: 'tenant', name, spec: {} })),
    ...documents.map((manifest) => ({ ...manifest, tenant: manifest.tenant ?? rest })),
  ];
}

/** A folder that can go in git: keys are in a file of their own, which git ignores. */
export function writeFolder(folder: string, manifests: Manifest[]): void {
  if (existsSync(folder) && readdirSync(folder).length > 0)
    throw new TenonError(
      'conflict',
      `${folder} is not empty. Name a new folder, so that nothing is written over.`,
    );
  mkdirSync(folder, { recursive: true });
  const { secret: secrets, other = [] } = Object.groupBy(manifests, ({ kind }) =>
    kind === 'secret' ? kind : 'other',
  );
  const documents = other.map((manifest) => {
    if (typeof manifest.spec?.folder !== 'string') return manifest;
    const copy = join('skills', manifest.tenant ?? '', manifest.name ?? '');
    cpSync(realpathSync(manifest.spec.folder), join(folder, copy), { recursive: true });
    return { ...manifest, spec: { folder: copy } };
  });
  writeFileSync(join(folder, 'tenon.yaml'), writeManifests(documents));
  if (!secrets) return;
  writeFileSync(join(folder, '.gitignore'), 'secrets.yaml\n');
  writeFileSync(join(folder, 'secrets.yaml'), writeManifests(secrets), { mode: 0o600 });
}
