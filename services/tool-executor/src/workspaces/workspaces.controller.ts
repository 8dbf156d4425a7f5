import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import {
  copyWorkspace,
  findExecutor,
  type InputOf,
  removeWorkspace,
  type WorkspaceRef,
} from '@tenon/contracts';
import { copyFiles } from './copy-files.ts';
import { Volume } from './volume.ts';

@Controller()
export class WorkspacesController {
  constructor(private readonly volume: Volume) {}

  @Handle(findExecutor)
  identify(): string {
    return this.volume.executorId;
  }

  @Handle(copyWorkspace)
  async copy({ to, ...from }: InputOf<typeof copyWorkspace>): Promise<null> {
    await copyFiles(await this.volume.open(from), await this.volume.open({ ...from, workspace: to }));
    return null;
  }

  @Handle(removeWorkspace)
  async remove(workspace: WorkspaceRef): Promise<null> {
    await this.volume.remove(workspace);
    return null;
  }
}
