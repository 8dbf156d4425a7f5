import { z } from 'zod';
import type { WorkspaceRef } from '../executor.ts';
import { tenantProcedure } from '../procedure.ts';
import type { RevealedGrants } from '../sandbox/grants.ts';
import type { ProjectSetup } from './projects.ts';

export interface ProjectCommand {
  command: string;
  timeout_seconds: number;
  grants: RevealedGrants;
}

export type ProjectOrigin =
  | { workspace: string }
  | { archive: string }
  | { git: string; ref: string; grants: RevealedGrants };

export interface CachedSetup extends ProjectCommand, Pick<ProjectSetup, 'lockfiles' | 'outputs'> {
  /** The workspace beside which one owner's set-ups are kept. */
  cache: string;
  /** A set-up may run any file of its source, so sources of different names share nothing. */
  source_name: string;
}

/** The worker's workspace, and the one that holds the source as it was set up. No tool reaches the latter. */
export interface ProjectCopies extends WorkspaceRef {
  base: string;
}

/** Fills the base and branches the worker's copy from it, once. Without `origin`, false if that is still to do. */
export const prepareProject = tenantProcedure<
  ProjectCopies & { origin?: ProjectOrigin; setup?: CachedSetup },
  boolean
>('tool-executor', 'prepareProject', { output: z.boolean() });

export const CheckResult = z.object({
  name: z.string(),
  passed: z.boolean(),
  exit_code: z.int().nullable(),
  timed_out: z.boolean(),
  output: z.string().max(50_000),
});
export type CheckResult = z.infer<typeof CheckResult>;

/** Runs checks on a fresh copy of the base with a patch applied, and throws that copy away. */
export const checkPatch = tenantProcedure<
  WorkspaceRef & { base64: string; checks: (ProjectCommand & { name: string })[] },
  CheckResult[]
>('tool-executor', 'checkPatch', { output: z.array(CheckResult).max(20) });
