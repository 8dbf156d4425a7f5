import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import type { attachResources, FileContents, InputOf, WorkspaceRef } from '@tenon/contracts';
import { KeyedQueue, sha256 } from '@tenon/runtime';
import { makeCommandFolder, makeParents, removeFolder, writeFiles } from '@tenon/sandbox';
import { copyFiles } from './copy-files.ts';
import { Volume } from './volume.ts';
import { Workspace } from './workspace.ts';

export function decodeFiles(files: FileContents): Record<string, Buffer> {
  return Object.fromEntries(
    Object.entries(files).map(([path, base64]) => [path, Buffer.from(base64, 'base64')]),
  );
}

/** The read-only folders beside a workspace. */
@Injectable()
export class Resources {
  private readonly queue = new KeyedQueue();

  constructor(private readonly volume: Volume) {}

  attach({ name, digest, files, ...ref }: InputOf<typeof attachResources>): Promise<boolean> {
    const folder = this.volume.folderOf(ref);
    const stamp = join(folder, 'digests', sha256(name));
    return this.queue.run(folder, async () => {
      if ((await readFile(stamp, 'utf8').catch(() => undefined)) === digest) return true;
      if (!files) return false;
      const staging = join(folder, 'staging');
      await removeFolder(staging);
      await makeCommandFolder(staging);
      await writeFiles(staging, decodeFiles(files));
      const target = await makeParents((await this.volume.open(ref)).resources, name);
      await Promise.all([removeFolder(stamp), removeFolder(target)]);
      await rename(staging, target);
      await mkdir(join(folder, 'digests'), { recursive: true });
      await writeFile(stamp, digest);
      return true;
    });
  }

  /** A fork's history names these files too. */
  async copy(from: WorkspaceRef, to: WorkspaceRef): Promise<void> {
    const [source, target] = [
      (await this.volume.open(from)).resources,
      (await this.volume.open(to)).resources,
    ];
    if (!existsSync(source)) return;
    await makeCommandFolder(target);
    await copyFiles(new Workspace(source), new Workspace(target));
  }
}
