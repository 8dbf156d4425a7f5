import { z } from 'zod';
import { HostPattern } from '../hosts.ts';
import type { NamedSecret } from './redactor.ts';

export const RelativePath = z
  .string()
  .max(1024)
  .refine(
    (path) =>
      path
        .split('/')
        .every(
          (name) =>
            !/^\.{0,2}$/.test(name) && !name.includes('\0') && new TextEncoder().encode(name).length < 256,
        ),
    'Expected a relative path without "." or "..", such as .kube/config',
  );

function holdsNoFileAsFolder(files: Record<string, string>): boolean {
  const names = Object.keys(files);
  return !names.some((name) => names.some((other) => other.startsWith(`${name}/`)));
}

/** What an agent's commands get beyond their workspace. */
export const SandboxGrants = z.strictObject({
  hosts: z
    .array(HostPattern.or(z.literal('*')))
    .max(200)
    .default([])
    .describe('Hosts that commands may reach through the proxy. * is every public host.'),
  env: z
    .record(
      z.string().regex(/^[A-Za-z_]\w{0,127}$/, 'Expected a variable’s name'),
      z
        .string()
        .max(32_000)
        .refine((value) => !value.includes('\0'), 'A variable cannot hold a NUL character'),
    )
    .refine((env) => Object.keys(env).length <= 100, 'At most 100 variables')
    .default({})
    .describe('Variables. A value may hold ${secret:NAME}, and ~/ at its start is the command’s HOME.'),
  files: z
    .record(RelativePath, z.string().max(256_000))
    .refine((files) => Object.keys(files).length <= 50, { error: 'At most 50 files', abort: true })
    .refine(holdsNoFileAsFolder, 'A name cannot be both a file and a folder')
    .default({})
    .describe('Read-only files, by their path under HOME. The content may hold ${secret:NAME}.'),
});
export type SandboxGrants = z.infer<typeof SandboxGrants>;

export const sandboxSecretFields = ['sandbox.env.*', 'sandbox.files.*'] as const;

/** A secret is taken out of all tool output, which must not happen to the likes of NODE_ENV=production. */
export function isPlainGrant(path: string): boolean {
  const [, kind, ...name] = path.split('.');
  const credential =
    kind === 'env'
      ? /key|token|secret|passw|pwd|credential|auth|dsn|database_url/i
      : /key|token|secret|passw|credential|auth|kube|ssh|netrc|npmrc|pgpass|pem$/i;
  return !credential.test(name.join('.'));
}

/** What a command is dispatched with. */
export interface RevealedGrants extends SandboxGrants {
  egress_allow: readonly string[];
  /** Those that `env` and `files` hold. They are taken out of the output before it is cut or saved. */
  secrets: readonly NamedSecret[];
}
