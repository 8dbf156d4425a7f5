import { type Asked, type ScriptedCall, steps, type TenantOptions } from '@tenon/testing';

export function write(path: string, content: string): ScriptedCall {
  return { name: 'write_file', input: { path, content } };
}

export function repeatResults({ results }: Asked): string {
  return `Result: ${results.join()}`;
}

/** An agent whose one call needs an approval. */
export function asking(permissions: object = {}): TenantOptions {
  return { script: steps({ calls: [write('a.txt', 'new')] }, repeatResults), agent: { permissions } };
}
