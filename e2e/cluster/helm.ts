import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { packageRoot } from '@tenon/runtime';
import { fromCondaForge } from '@tenon/servers';
import type { Json } from '@tenon/testing';
import { parseAllDocuments } from 'yaml';

export type Chart = 'tenon' | 'tenon-tenant';

/** Returns what a program prints, or throws its complaint. */
export function output(program: string, args: string[], input: string | Buffer = ''): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const child = execFile(
      program,
      args,
      { encoding: 'buffer', maxBuffer: 2 ** 28 },
      (error, stdout, stderr) =>
        error
          ? reject(new Error(`${args.slice(0, 6).join(' ')}: ${String(stderr)}${String(stdout)}`))
          : resolve(stdout),
    );
    child.stdin?.on('error', () => {}).end(input);
  });
}

export function chartFolder(chart: Chart): string {
  return join(packageRoot, 'charts', chart);
}

export function helmProgram(): string {
  return join(fromCondaForge('helm-4', 'Helm', ['kubernetes-helm=4']), 'helm');
}

/** Values are read from stdin, where the arguments say `--values -`. */
export async function helm(args: string[], values: object = {}): Promise<string> {
  return String(await output(helmProgram(), args, JSON.stringify(values)));
}

/** The objects of a release in the namespace `tenon`, as a GitOps tool renders them: with no cluster to ask. */
export async function render(
  chart: Chart,
  release: string,
  values: object = {},
  ...flags: string[]
): Promise<Json[]> {
  const args = ['template', release, chartFolder(chart), '--namespace=tenon', ...flags, '--values=-'];
  return parseAllDocuments(await helm(args, values)).flatMap((document) => {
    if (document.errors[0]) throw document.errors[0];
    return document.toJS() ?? [];
  });
}

/** Every pod that the objects make, with its namespace. */
export function podsOf(objects: Json[]): Json[] {
  return objects.flatMap((object) => {
    const pod = object.kind === 'Pod' ? object : object.spec?.template;
    return pod ? { ...pod, metadata: { ...pod.metadata, namespace: object.metadata.namespace } } : [];
  });
}
