import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Controller } from '@nestjs/common';
import { type CallContext, Handle } from '@tenon/bus';
import {
  checkPatch,
  type CheckResult,
  type InputOf,
  messageOf,
  prepareProject,
  TenonError,
} from '@tenon/contracts';
import { KeyedQueue } from '@tenon/runtime';
import { makeCommandFolder, removeFolder, Sandbox, writeFiles } from '@tenon/sandbox';
import { ShadowGit } from '../checkpoints/shadow-git.ts';
import { Patches } from '../patches/patches.ts';
import { Volume } from '../workspaces/volume.ts';
import { ProjectShell } from './project-shell.ts';
import { Setups } from './setups.ts';
import { Sources } from './sources.ts';

const patchedCopy = `
cp -a --reflink=auto "$BASE/." .
[ ! -s "$PATCH/patch" ] || git apply --whitespace=nowarn "$PATCH/patch"`;

@Controller()
export class ProjectsController {
  private readonly queue = new KeyedQueue();

  constructor(
    private readonly volume: Volume,
    private readonly sandbox: Sandbox,
    private readonly sources: Sources,
    private readonly setups: Setups,
    private readonly patches: Patches,
    private readonly shell: ProjectShell,
  ) {}

  /** The mark is made last, so a base that was interrupted is begun again. */
  @Handle(prepareProject)
  prepare(request: InputOf<typeof prepareProject>, { signal }: CallContext): Promise<boolean> {
    const { tenant, workspace, origin, setup } = request;
    const base = { tenant, workspace: request.base };
    const folder = this.volume.folderOf(base);
    const mark = join(folder, 'prepared');
    return this.queue.run(folder, async () => {
      if (!existsSync(mark)) {
        if (!origin) return false;
        await removeFolder(folder);
        const project = await this.volume.open(base);
        await this.sources.fill(tenant, project, origin, signal);
        if (setup) await this.setups.apply(tenant, project, setup, signal);
        await writeFile(mark, '');
      }
      signal.throwIfAborted();
      await this.patches.branch(base, { tenant, workspace });
      return true;
    });
  }

  /** The worker's own copy would not do: it may have changed ignored files, which no patch carries. */
  @Handle(checkPatch)
  async check(
    { base64, checks, ...base }: InputOf<typeof checkPatch>,
    { signal }: CallContext,
  ): Promise<CheckResult[]> {
    const folder = this.sandbox.scratch.newPath();
    const root = join(folder, 'workspace');
    const BASE = { path: (await this.volume.open(base)).root, at: '/base' };
    const PATCH = { path: join(folder, 'given'), at: '/given' };
    try {
      await makeCommandFolder(root);
      await writeFiles(PATCH.path, { patch: Buffer.from(base64, 'base64') });
      await new ShadowGit(this.sandbox, folder)
        .run(patchedCopy, [], [], { mounts: { BASE, PATCH }, timeoutMs: 300_000 })
        .catch((error: unknown) => {
          throw new TenonError('tool_failed', `The patch does not apply to the source: ${messageOf(error)}`);
        });
      const results: CheckResult[] = [];
      for (const { name, ...check } of checks)
        results.push({ name, ...(await this.shell.run(root, check, signal)) });
      return results;
    } finally {
      await removeFolder(folder);
    }
  }
}
