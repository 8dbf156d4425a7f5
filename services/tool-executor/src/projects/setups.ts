import { createHash } from 'node:crypto';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { rename, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import type { CachedSetup } from '@tenon/contracts';
import { KeyedQueue, sha256 } from '@tenon/runtime';
import { makeCommandFolder, removeFolder } from '@tenon/sandbox';
import { Volume } from '../workspaces/volume.ts';
import type { Workspace } from '../workspaces/workspace.ts';
import { ProjectShell } from './project-shell.ts';

const keptPerOwner = 5;

// Copies, never links: nothing that a worker or a check writes may reach the cache.
const save =
  'set -e; for path; do [ ! -e "$path" ] || cp -a --reflink=auto --parents -- "$path" "$CACHE"; done';
const restore = 'rm -rf -- "$@" && cp -a --reflink=auto "$CACHE/." .';

/** Runs set-up commands, and keeps what they made. Only a source that no worker has touched is ever set up. */
@Injectable()
export class Setups {
  private readonly queue = new KeyedQueue();

  constructor(
    private readonly volume: Volume,
    private readonly shell: ProjectShell,
  ) {}

  async apply(tenant: string, project: Workspace, setup: CachedSetup, signal: AbortSignal): Promise<void> {
    const install = (): Promise<void> =>
      this.shell.require('The set-up command failed', project.root, setup, signal);
    const key = await keyOf(project, setup);
    if (!key) return install();

    const shelf = join(this.volume.folderOf({ tenant, workspace: setup.cache }), 'setups');
    const [entry, staging] = [join(shelf, key), join(shelf, 'staging')];
    const copy = (command: string, path: string): Promise<void> => {
      const mounts = { CACHE: { path, at: '/cache', writable: command === save } };
      const job = { command, args: setup.outputs, mounts };
      return this.shell.require('The set-up’s outputs could not be copied', project.root, job, signal);
    };

    // Tasks with one key wait for the first, and so install once. The shelf is held only while it is copied.
    await this.queue.run(entry, async () => {
      const restored = await this.queue.run(shelf, async () => {
        if (!existsSync(entry)) return false;
        await utimes(entry, new Date(), new Date());
        await copy(restore, entry);
        return true;
      });
      if (restored) return;
      await install();
      await this.queue.run(shelf, async () => {
        await removeFolder(staging);
        await makeCommandFolder(staging);
        await copy(save, staging);
        // If it made none of its outputs, a later task would get nothing of what it did make.
        if (readdirSync(staging).length > 0) await rename(staging, entry);
        await evict(shelf, staging);
      });
    });
  }
}

/** Undefined if there is no lockfile to go by. */
async function keyOf(project: Workspace, setup: CachedSetup): Promise<string | undefined> {
  const digests: [string, string][] = [];
  for (const path of setup.lockfiles) {
    await using file = await project.openForReading(path).catch(() => undefined);
    if (!file) continue;
    const hash = createHash('sha256');
    for await (const chunk of file.createReadStream({ autoClose: false })) hash.update(chunk as Buffer);
    digests.push([path, hash.digest('hex')]);
  }
  if (digests.length === 0) return undefined;
  return sha256(JSON.stringify([setup, digests]));
}

/** An entry is moved away first, so that a crash cannot leave half of one to be used. */
async function evict(shelf: string, staging: string): Promise<void> {
  await removeFolder(staging);
  const entries = readdirSync(shelf).map((name) => join(shelf, name));
  const oldest = entries.toSorted((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs).slice(keptPerOwner);
  for (const entry of oldest) {
    await rename(entry, staging);
    await removeFolder(staging);
  }
}
