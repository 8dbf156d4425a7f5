import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Json } from '@tenon/testing';
import { output } from '../helm.ts';

/** The arguments are split at spaces. Those after them, and the input, are passed as they are. */
export async function kubectl(line: string, ...rest: string[]): Promise<string> {
  return String(await output('kubectl', [...line.split(' '), ...rest]));
}

export async function get(what: string): Promise<Json> {
  return JSON.parse(await kubectl(`get ${what} --output=json`));
}

export async function apply(...items: object[]): Promise<void> {
  await output(
    'kubectl',
    ['apply', '--filename=-'],
    JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
  );
}

/** Runs a command in a pod, outside the sandbox. */
export function inPod(namespace: string, pod: string, command: string[], input?: Buffer): Promise<Buffer> {
  const stdin = input ? ['--stdin'] : [];
  return output('kubectl', ['exec', `--namespace=${namespace}`, pod, ...stdin, '--', ...command], input);
}

export function program(name: string): string {
  return readFileSync(join(import.meta.dirname, 'programs', name), 'utf8');
}

/** What helps to see why a test failed. */
export async function describePods(namespaces: string[]): Promise<string> {
  const reports = namespaces.flatMap((namespace) => [
    `get pods --namespace=${namespace}`,
    `get events --field-selector=type=Warning,reason!=Unhealthy --namespace=${namespace}`,
    `logs --selector=tenon/plane!=server --all-containers --prefix --ignore-errors --tail=15 --namespace=${namespace}`,
  ]);
  return (await Promise.all(reports.map((line) => kubectl(line).catch(String)))).join('\n');
}
