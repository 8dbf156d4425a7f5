import { z } from 'zod';
import type { WorkspaceRef } from '../executor.ts';
import { tenantProcedure } from '../procedure.ts';
import { RelativePath } from './grants.ts';

/** Base64, by path. */
export type FileContents = Record<string, string>;

/** Where read-only files are, seen from the workspace. The path is the same under every back end. */
export const resourcesPath = '../resources';

/** Gives a workspace a read-only folder. Without `files`, only answers whether it has that folder at that digest. */
export const attachResources = tenantProcedure<
  WorkspaceRef & { name: string; digest: string; files?: FileContents },
  boolean
>('tool-executor', 'attachResources', { output: z.boolean() });

export const isolatedLimits = { bytes: 32 * 2 ** 20, files: 5000 } as const;

export interface IsolatedScript {
  /** For bash. What a tenant supplied belongs in `args`, which are "$1" and so on. */
  script: string;
  args?: string[];
  env?: Record<string, string>;
  hosts: readonly string[];
  egress_allow: readonly string[];
  /** Put in the folder first. */
  files?: FileContents;
  /** The folder whose regular files are returned, if the script succeeds. */
  collect: string;
  timeout_ms: number;
}

export const IsolatedResult = z.object({
  ok: z.boolean(),
  output: z.string(),
  files: z.record(RelativePath, z.string()),
});
export type IsolatedResult = z.infer<typeof IsolatedResult>;

/** Runs one script in a sandboxed folder that is then thrown away. */
export const runIsolated = tenantProcedure<IsolatedScript, IsolatedResult>('tool-executor', 'runIsolated', {
  output: IsolatedResult,
});
