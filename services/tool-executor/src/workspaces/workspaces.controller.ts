import { join } from 'node:path';
import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import {
  attachResources,
  copyWorkspace,
  fillWorkspace,
  findExecutor,
  type InputOf,
  leaveWorkspace,
  readWorkspace,
  removeWorkspace,
  type Reply,
  restoreWorkspace,
  type WorkspaceRef,
} from '@tenon/contracts';
import { Checkpoints } from '../checkpoints/checkpoints.ts';
import { Commands } from '../commands/commands.ts';
import { copyFiles } from './copy-files.ts';
import { readEntries, writeEntries } from './entries.ts';
import { Resources } from './resources.ts';
import { Volume } from './volume.ts';
import { Workspace } from './workspace.ts';

@Controller()
export class WorkspacesController {
  constructor(
    private readonly volume: Volume,
    private readonly commands: Commands,
    private readonly checkpoints: Checkpoints,
    private readonly resources: Resources,
  ) {}

  @Handle(findExecutor)
  identify(): string {
    return this.volume.executorId;
  }

  @Handle(copyWorkspace)
  async copy({ to, ...from }: InputOf<typeof copyWorkspace>): Promise<null> {
    await copyFiles(await this.volume.open(from), await this.volume.open({ ...from, workspace: to }));
    await this.resources.copy(from, { ...from, workspace: to });
    return null;
  }

  /** It makes no folder, since the workspace may have been removed since the export began. */
  @Handle(readWorkspace)
  read({ from, ...ref }: InputOf<typeof readWorkspace>): Reply<typeof readWorkspace> {
    return readEntries(new Workspace(join(this.volume.folderOf(ref), 'workspace')), from);
  }

  @Handle(fillWorkspace)
  async fill({ entries, ...ref }: InputOf<typeof fillWorkspace>): Promise<null> {
    await writeEntries(await this.volume.open(ref), entries);
    return null;
  }

  @Handle(attachResources)
  attach(request: InputOf<typeof attachResources>): Promise<boolean> {
    return this.resources.attach(request);
  }

  @Handle(restoreWorkspace)
  restore(request: InputOf<typeof restoreWorkspace>): Promise<number> {
    return this.checkpoints.restore(request, () => this.commands.stopAll(request));
  }

  @Handle(leaveWorkspace)
  async leave(session: InputOf<typeof leaveWorkspace>): Promise<null> {
    await this.commands.stopAll(session);
    await this.checkpoints.forget(session);
    return null;
  }

  @Handle(removeWorkspace)
  async remove(workspace: WorkspaceRef): Promise<null> {
    await this.commands.stopAll(workspace);
    await this.volume.remove(workspace);
    return null;
  }
}
