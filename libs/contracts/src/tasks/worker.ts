import { z } from 'zod';
import type { Caller } from '../caller.ts';
import type { FileChange } from '../delegation/patches.ts';
import type { Usage } from '../models.ts';
import { procedure } from '../procedure.ts';
import type { ToolSpec } from '../tools.ts';
import type { CheckResult } from './copies.ts';
import type { TaskSource } from './tasks.ts';

/** What each run of a coding task knows of it. */
export interface TaskOrder {
  project: string;
  revision: number;
  source: TaskSource;
  /** Empty for the whole project. */
  allowed_paths: string[];
  checks: string[];
}

export const taskTools = {
  delete_file: {
    description: 'Delete a file of the project.',
    effect: 'idempotent',
    input: z.object({ path: z.string().min(1).max(4096) }),
  },
  run_check: {
    description: 'Run one of the task’s checks on your changes so far.',
    effect: 'read',
    input: z.object({ name: z.string().max(64) }),
  },
  verify_task: {
    description: 'Save the worker’s patch, and run the task’s checks on it.',
    effect: 'idempotent',
    input: z.object({ check: z.boolean() }),
  },
} as const satisfies Record<string, ToolSpec>;

/** The output of `verify_task`, as JSON. */
export interface Verification {
  /** Null if nothing changed. */
  patch_file_id: string | null;
  changes: FileChange[];
  stat: string;
  /** Changed, though not allowed. No check is then run. */
  outside: string[];
  checks: CheckResult[];
  warnings: string[];
}

export function isAllowedPath(allowed: readonly string[], path: string): boolean {
  return (
    allowed.length === 0 ||
    allowed.some((prefix) => prefix === '.' || path === prefix || path.startsWith(`${prefix}/`))
  );
}

/** Names a source that may be sent again with other content. */
export function sourceNameOf(source: TaskSource): string {
  if ('workspace' in source) return `workspace ${source.workspace}`;
  return 'git' in source ? `git ${source.git}` : `archive ${source.name ?? source.file_id}`;
}

/** Refuses with `not_found` unless the caller has the workspace or the file. */
export const findTaskSource = procedure<{ caller: Caller; source: TaskSource }, void>(
  'session',
  'findTaskSource',
);

/** `iterations` counts the model's answers. */
export const measureWorker = procedure<
  { caller: Caller; session_id: string },
  { iterations: number; usage: Usage }
>('session', 'measureWorker');
