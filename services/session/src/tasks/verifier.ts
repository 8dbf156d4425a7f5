import { Injectable } from '@nestjs/common';
import {
  checkPatch,
  type CheckResult,
  isAllowedPath,
  makePatch,
  notFound,
  type Patch,
  Redactor,
  type Verification,
} from '@tenon/contracts';
import { FilesStore } from '../files/files.store.ts';
import type { RunContext } from '../loop/run.ts';
import { withSecrets } from '../workspaces/workspace-tools.ts';
import { type OpenTask, TaskCopies } from './task-copies.ts';

const mostListed = 1000;

/** Takes the worker's patch, and finds out what it is worth. */
@Injectable()
export class Verifier {
  constructor(
    private readonly copies: TaskCopies,
    private readonly files: FilesStore,
  ) {}

  patch(run: RunContext, task: OpenTask): Promise<Patch> {
    return this.copies.call(run, task, makePatch, task.copies);
  }

  async check(run: RunContext, task: OpenTask, base64: string, names: string[]): Promise<CheckResult[]> {
    if (names.length === 0) return [];
    const { project, copies } = task;
    const grants = withSecrets(project.sandbox, run.config);
    const checks = names.map((name) => ({
      name,
      grants,
      ...(project.checks[name] ?? notFound('check', name)),
    }));
    const request = { tenant: copies.tenant, workspace: copies.base, base64, checks };
    const results = await this.copies.call(run, task, checkPatch, request);
    return results.map((result) => ({ ...result, output: run.config.redact(result.output) }));
  }

  async verify(run: RunContext, task: OpenTask, check: boolean): Promise<Verification> {
    const { base64, changes, stat } = await this.patch(run, task);
    const paths = changes.flatMap(({ path, from }) => (from === undefined ? [path] : [from, path]));
    const outside = paths.filter((path) => !isAllowedPath(task.order.allowed_paths, path));
    const checks = await this.check(
      run,
      task,
      base64,
      check && outside.length === 0 ? task.order.checks : [],
    );

    const made = Buffer.from(base64, 'base64');
    const bytes = redacted(made, run);
    const content = { name: 'changes.patch', media_type: 'text/x-diff', bytes };
    const file =
      bytes.length > 0 && (await this.files.create(run.scope, run.session.owner, content, run.session.id));
    const lockfiles = task.project.setup?.lockfiles.filter((path) => paths.includes(path)) ?? [];
    const warnings = [
      !bytes.equals(made) && 'A secret was taken out of the patch, so it differs from what was checked.',
      lockfiles.length > 0 && `The patch changes ${lockfiles.join(', ')}, but the set-up was not run again.`,
      changes.length > mostListed && `Of ${changes.length} changed files, ${mostListed} are listed.`,
    ];
    return {
      patch_file_id: file ? file.id : null,
      changes: changes.slice(0, mostListed),
      stat,
      outside: outside.slice(0, 20),
      checks,
      warnings: warnings.filter((warning) => warning !== false),
    };
  }
}

/** Byte for byte, since a patch need not be UTF-8. */
function redacted(patch: Buffer, { config }: RunContext): Buffer {
  const redactor = new Redactor(
    config.redacted.map(([name, value]) => [name, Buffer.from(value).toString('latin1')]),
  );
  return Buffer.from(redactor.push(patch.toString('latin1')) + redactor.end(), 'latin1');
}
