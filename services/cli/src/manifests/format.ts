import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { GuidanceScope, TenantCode } from '@tenon/contracts';
import { type ScalarTag, Scalar, stringify } from 'yaml';
import { z } from 'zod';
import { decodeText } from '../files/read-text.ts';

export type Spec = Record<string, unknown>;

/** One document of a file for `tenon apply`. Its `spec` is the body that the API takes. */
export const Manifest = z.strictObject({
  kind: z.string(),
  name: z.string().optional(),
  tenant: TenantCode.optional(),
  ...GuidanceScope.shape,
  spec: z.record(z.string(), z.unknown()).nullish(),
});
export type Manifest = z.infer<typeof Manifest>;

/**
 * `!file PATH` and `!env NAME` stand for text. They are tags so that no data, such as a document that
 * `tenon get` wrote, can make a later `tenon apply` send a local file. `fromEnvironment` gets each variable's value.
 */
export function textTags(file: string, fromEnvironment: Set<string>): ScalarTag[] {
  const readFile = (path: string): string => decodeText(readFileSync(resolve(dirname(file), path)), path);
  const readVariable = (name: string): string => {
    const value = process.env[name];
    if (!value) throw new Error(`The environment variable ${name} is not set.`);
    fromEnvironment.add(value);
    return value;
  };
  return [
    { tag: '!file', resolve: readFile },
    { tag: '!env', resolve: readVariable },
  ];
}

/** For a spec that is to be written: the value of an environment variable. */
export const fromEnv = (name: string): Scalar => Object.assign(new Scalar(name), { tag: '!env' });

export function toYaml(value: unknown, { sorted = false } = {}): string {
  return stringify(value, { lineWidth: 0, aliasDuplicateObjects: false, sortMapEntries: sorted });
}

export function writeManifests(manifests: Manifest[]): string {
  return manifests
    .map(({ kind, name, tenant, scope, group, spec }) => toYaml({ kind, name, tenant, scope, group, spec }))
    .join('---\n');
}
