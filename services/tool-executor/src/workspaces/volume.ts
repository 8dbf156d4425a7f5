import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { type Plane, PlaneVariable, TenonError, type WorkspaceRef } from '@tenon/contracts';
import { Environment, randomToken } from '@tenon/runtime';
import { makeCommandFolder, removeFolder } from '@tenon/sandbox';
import { z } from 'zod';
import { Workspace } from './workspace.ts';

const VolumeVariables = z.object({
  TENON_VOLUME: z.string(),
  TENON_PLANE: PlaneVariable,
});

/** The executor's disk: its stable id, its workspaces and its journal. */
@Injectable()
export class Volume {
  readonly plane: Plane;
  readonly executorId: string;
  readonly root: string;

  constructor(environment: Environment) {
    const { TENON_VOLUME, TENON_PLANE } = environment.read(VolumeVariables);
    mkdirSync(TENON_VOLUME, { recursive: true, mode: 0o700 });
    this.root = realpathSync(TENON_VOLUME);
    this.plane = TENON_PLANE as Plane;
    const idFile = join(this.root, 'executor-id');
    if (!existsSync(idFile)) writeFileSync(idFile, randomToken().slice(0, 16), { flush: true });
    this.executorId = readFileSync(idFile, 'utf8');
  }

  /** A path on the volume, made of ids alone. */
  path(...ids: string[]): string {
    const odd = ids.find((id) => !/^[\w-]{1,128}$/.test(id));
    if (odd !== undefined) throw new TenonError('invalid_request', `"${odd}" is not an id.`);
    return join(this.root, ...ids);
  }

  /** Holds a workspace's files, in `workspace`, and beside them what its commands may not change. */
  folderOf({ tenant, workspace }: WorkspaceRef): string {
    return this.path('workspaces', tenant, workspace);
  }

  async open(ref: WorkspaceRef): Promise<Workspace> {
    const root = join(this.folderOf(ref), 'workspace');
    await makeCommandFolder(root);
    return new Workspace(root);
  }

  /** The journal goes too: its results quote the files. */
  async remove({ tenant, workspace }: WorkspaceRef): Promise<void> {
    for (const area of ['workspaces', 'journal']) await removeFolder(this.path(area, tenant, workspace));
  }
}
